/** Decides which processes belong to a run. It looks at a list and touches nothing. */
import process from "node:process";
import { randomHex } from "./platform.ts";
import type { ProcessRow } from "./process-row.ts";
import { isSharedServer } from "./shared-servers.ts";

/** Windows stamps a process with a coarser clock than ours. */
export const CLOCK_SLACK_MS = 50;

/** All that another process needs to end this tree. */
export interface TreeIdentity {
  mark: string;
  /** The launched process, and the span in which its pid was certainly ours. */
  root: {
    pid: number;
    from: number;
    until: number;
    /** Its process group gets SIGKILL with no SIGTERM first, on which it would destroy work. */
    killsAtOnce?: boolean;
  } | null;
  /** Members seen earlier, which may since have shed their environment and their parent. */
  known: { pid: number; start: string }[];
}

export function newTreeIdentity(): TreeIdentity {
  return { mark: randomHex(16), root: null, known: [] };
}

/**
 * The mark as a limit on file locks, which Linux no longer enforces. Unlike the environment, a
 * limit survives a new process title and can be read for any process. `shared` replaces it on a
 * shared server, so that what the server starts later is not taken for ours.
 */
export function lockLimitsOf({ mark }: TreeIdentity): { own: number; shared: number } {
  const own = 2 ** 50 + 2 * parseInt(mark.slice(0, 12), 16);
  return { own, shared: own + 1 };
}

export interface Members {
  own: ProcessRow[];
  /** The shared servers that the tree started. Neither they nor what is below them are `own`. */
  shared: ProcessRow[];
}

/** `leader` is a pid that is known not to have been reused. */
export function membersOf(tree: TreeIdentity, rows: ProcessRow[], leader?: number): Members {
  const known = new Set(tree.known.map(({ pid, start }) => `${pid} ${start}`));
  const isOfRoot = ({ pid, parent, createdAt }: ProcessRow): boolean =>
    tree.root !== null && createdAt !== undefined && [pid, parent].includes(tree.root.pid) &&
    createdAt >= tree.root.from - CLOCK_SLACK_MS && createdAt <= tree.root.until;
  const limits = lockLimitsOf(tree);
  const started = withDescendants(
    rows.filter((row) =>
      row.marked || row.lockLimit === limits.own || known.has(`${row.pid} ${row.start}`) ||
      isOfRoot(row) || (leader !== undefined && row.group === leader)
    ),
    rows,
  );
  const handedOver = rows.filter((row) => row.lockLimit === limits.shared);
  const servers = [...started, ...handedOver].filter((row) =>
    row.pid !== leader && isSharedServer(row)
  );
  const spared = withDescendants([...servers, ...handedOver], rows);
  // A job in a tmux window keeps the window's session after its parent has exited.
  const sparedPids = new Set(Array.from(spared, ({ pid }) => pid));
  const jobs = withDescendants(rows.filter(({ group = -1 }) => sparedPids.has(group)), rows);
  return {
    own: [...started].filter((row) =>
      row.pid !== process.pid && !spared.has(row) && !jobs.has(row)
    ),
    shared: [...new Set(servers)],
  };
}

function withDescendants(ancestors: ProcessRow[], rows: ProcessRow[]): Set<ProcessRow> {
  const children = new Map<number, ProcessRow[]>(rows.map(({ pid }) => [pid, []]));
  for (const row of rows) children.get(row.parent)?.push(row);
  const family = new Set(ancestors);
  for (const member of family) {
    for (const child of children.get(member.pid) ?? []) {
      // Windows keeps a dead parent's pid, so a child older than its "parent" is a stranger.
      if ((child.createdAt ?? 0) >= (member.createdAt ?? 0)) family.add(child);
    }
  }
  return family;
}
