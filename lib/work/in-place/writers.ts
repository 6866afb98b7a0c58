/** Who is writing in a project, so that two runs there do not take each other's changes for theirs. */
import { join } from "node:path";
import process from "node:process";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { makePrivateFolder, namesIn, remove, writeAtomically } from "../../system/files.ts";
import { processExists } from "../../system/lifeline.ts";
import type { GitPath } from "../git/paths.ts";
import { treeChanges } from "../snapshot/compare.ts";
import { pathsOf } from "../snapshot/entry.ts";
import { projectFolder, type ProjectStore } from "../snapshot/project-store.ts";
import { readState } from "../state-file.ts";

const writerSchema = z.object({
  runId: z.string(),
  pid: z.number(),
  since: z.number(),
  /** `null` while it is writing. */
  until: z.nullable(z.number()),
  /** The project's snapshots at those times. */
  from: z.string(),
  to: z.string(),
  /** For an `apply` or `undo`, which knows what it wrote. */
  paths: z.optional(z.array(z.string())),
});
type Writer = z.infer<typeof writerSchema>;
type Span = Pick<Writer, "runId" | "since" | "from">;

export class Writers {
  readonly #folder: string;

  constructor(private readonly store: ProjectStore) {
    this.#folder = join(projectFolder(store.home, store.repository.root), "writers");
  }

  /** Returns the other runs that are writing. */
  enter(span: Span): string[] {
    // Only a writer that has not left yet still needs to know of the others.
    const earlier = this.#all();
    if (earlier.every(({ until }) => until !== null)) {
      for (const writer of earlier) remove(this.#fileOf(writer));
    }
    this.#write({ ...span, until: null, to: span.from });
    return this.#all()
      .filter(({ runId, until, pid }) => runId !== span.runId && !until && processExists(pid))
      .map(({ runId }) => runId);
  }

  /**
   * Returns the runs that wrote at the same time, and whether a file changed while one of them did.
   * `present` is what `enter` returned: any other writer that never left was dead by then.
   */
  async leave(
    own: Span & { until: number; to: string },
    present: string[],
  ): Promise<{ runIds: string[]; isShared(path: GitPath): boolean }> {
    this.#write(own);
    const rivals = this.#all().filter(({ runId, since, until }) =>
      runId !== own.runId && since <= own.until &&
      (until === null ? since >= own.since || present.includes(runId) : until >= own.since)
    );
    const lists = await Promise.all(rivals.map(async (rival) => {
      const from = rival.since > own.since ? rival.from : own.from;
      const to = rival.until !== null && rival.until < own.until ? rival.to : own.to;
      return rival.paths ?? pathsOf(await treeChanges(this.store.git, from, to));
    })).catch(() => undefined);
    const shared = lists && new Set(lists.flat());
    const runIds = [...new Set(rivals.map(({ runId }) => runId))];
    return { runIds, isShared: (path) => shared?.has(path) ?? true };
  }

  noteWritten(runId: string, since: number, paths: GitPath[]): void {
    if (paths.length === 0 || this.#all().every(({ until }) => until !== null)) return;
    this.#write({ runId, since, until: Date.now(), from: "", to: "", paths });
  }

  #all(): Writer[] {
    return namesIn(this.#folder).filter((name) => !name.startsWith("."))
      .flatMap((name) =>
        orUndefined(() => readState(join(this.#folder, name), writerSchema)) ?? []
      );
  }

  #write(writer: Omit<Writer, "pid">): void {
    makePrivateFolder(this.#folder);
    writeAtomically(this.#fileOf(writer), JSON.stringify({ ...writer, pid: process.pid }));
  }

  #fileOf({ runId, since }: Span): string {
    return join(this.#folder, `${runId}-${since}`);
  }
}
