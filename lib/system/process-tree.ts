/**
 * Finds and ends everything that one launch started. The CLIs put their commands in sessions of
 * their own, so no single handle reaches them all; `membersOf` lists the ways that do.
 */
import type { ChildProcess } from "node:child_process";
import process from "node:process";
import { orUndefined } from "../errors.ts";
import { sleep } from "./clock.ts";
import { windowsTool } from "./find-program.ts";
import { runTool } from "./launch.ts";
import { type Environment, isWindows, randomHex } from "./platform.ts";
import { listProcesses, type ProcessRow } from "./process-table.ts";

/** No KEY or TOKEN in the name: codex hides such variables from its commands. */
const MARK_VARIABLE = "HARNESS_SUBAGENT_MARK";
const GRACE_MS = 5000;
const KILL_MS = 3000;
const POLL_MS = 100;
/** Windows stamps a process with a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;

/** All that another process needs to end this tree. */
export interface TreeIdentity {
  mark: string;
  /** The launched process, and the span in which its pid was certainly ours. */
  root: { pid: number; from: number; until: number } | null;
  /** Members seen earlier, which may since have shed their environment and their parent. */
  known: { pid: number; start: string }[];
}

export function newTreeIdentity(): TreeIdentity {
  return { mark: randomHex(16), root: null, known: [] };
}

/** The rows that belong to the tree. `leader` is a pid that is known not to have been reused. */
export function membersOf(tree: TreeIdentity, rows: ProcessRow[], leader?: number): ProcessRow[] {
  const known = new Set(tree.known.map(({ pid, start }) => `${pid} ${start}`));
  const isOfRoot = ({ pid, parent, createdAt }: ProcessRow): boolean =>
    tree.root !== null && createdAt !== undefined && [pid, parent].includes(tree.root.pid) &&
    createdAt >= tree.root.from - CLOCK_SLACK_MS && createdAt <= tree.root.until;
  const members = new Set(
    rows.filter((row) =>
      row.marked || known.has(`${row.pid} ${row.start}`) || isOfRoot(row) ||
      (leader !== undefined && row.group === leader)
    ),
  );
  for (const member of members) {
    for (const row of rows) {
      // Windows keeps a dead parent's pid, so a child older than its "parent" is a stranger.
      const younger = (row.createdAt ?? 0) >= (member.createdAt ?? 0);
      if (row.parent === member.pid && younger) members.add(row);
    }
  }
  return [...members].filter(({ pid }) => pid !== process.pid);
}

export class ProcessTree {
  #child: ChildProcess | undefined;

  constructor(readonly identity: TreeIdentity = newTreeIdentity()) {}

  /** The environment with this tree's mark, which every descendant inherits. */
  marked(environment: Environment): Environment {
    return { ...environment, [MARK_VARIABLE]: this.identity.mark };
  }

  adopt(child: ChildProcess, launchedAt: number): void {
    if (child.pid === undefined) return;
    const root = { pid: child.pid, from: launchedAt, until: Date.now() + CLOCK_SLACK_MS };
    this.identity.root = root;
    this.#child = child;
    child.on("exit", () => root.until = Date.now());
  }

  /** Looks the members up and remembers them. */
  async survey(): Promise<ProcessRow[]> {
    const { identity } = this;
    const mark = `${MARK_VARIABLE}=${identity.mark}`;
    const rows = await listProcesses(mark).catch(() => []);
    if (identity.root && this.#liveChild()) identity.root.until = Date.now();
    const members = membersOf(identity, rows, this.#child?.pid);
    identity.known = members.map(({ pid, start }) => ({ pid, start }));
    return members;
  }

  /** SIGTERM, five seconds, SIGKILL. Resolves to the pids that outlived both. */
  async end(): Promise<number[]> {
    const killAt = performance.now() + GRACE_MS;
    const asked = new Set<number>();
    let alive = await this.#alive();
    if (isWindows) await this.#killOnWindows();
    while (alive.length > 0 && performance.now() < killAt + KILL_MS) {
      const force = performance.now() >= killAt;
      for (const pid of alive.filter((pid) => force || !asked.has(pid))) {
        asked.add(pid);
        orUndefined(() => process.kill(pid, force ? "SIGKILL" : "SIGTERM"));
      }
      await sleep(POLL_MS);
      alive = await this.#alive();
    }
    this.#child = undefined;
    this.identity.root = null;
    return alive;
  }

  /** The child counts even where the process table cannot be read. */
  async #alive(): Promise<number[]> {
    const pids = (await this.survey()).map(({ pid }) => pid);
    const child = this.#liveChild();
    return child === undefined || pids.includes(child) ? pids : [child, ...pids];
  }

  #liveChild(): number | undefined {
    const child = this.#child;
    return child?.exitCode === null && child.signalCode === null ? child.pid : undefined;
  }

  async #killOnWindows(): Promise<void> {
    const pid = this.#liveChild();
    if (pid === undefined) return;
    const args = ["/pid", String(pid), "/t", "/f"];
    const taskkill = { program: windowsTool("taskkill.exe"), args, env: { ...process.env } };
    await runTool(taskkill, GRACE_MS).catch(() => {});
  }
}
