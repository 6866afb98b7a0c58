/**
 * One change to a project at a time. Each is written down before it begins, so that whoever comes
 * next can finish one that was killed.
 */
import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { remove, writeAtomically } from "../../system/files.ts";
import { withLock } from "../../system/lock.ts";
import type { Environment } from "../../system/platform.ts";
import { type Change, changeSchema, idsOf, sideOf } from "../snapshot/entry.ts";
import { ledgerSchema, writeLedger } from "./applied.ts";
import { Merge } from "./merge.ts";
import type { GitPath } from "../git/paths.ts";
import { ProjectFiles } from "./project-files.ts";
import { SavedWork } from "../saved-work.ts";
import { readState } from "../state-file.ts";
import { removeStaging, writeFiles } from "../snapshot/write-files.ts";

const entrySchema = z.object({
  action: z.enum(["apply", "undo"]),
  runId: z.string(),
  /** Of the saved work, whose store has both sides of every change. */
  folder: z.string(),
  changes: z.array(changeSchema),
  /** As it will be when the changes are made. */
  ledger: ledgerSchema,
});
type Entry = z.infer<typeof entrySchema>;
export type Action = Entry["action"];

/** An apply or undo that was cut short and has now been finished. */
export interface Finished {
  action: Action;
  runId: string;
  changes: Change[];
  /** Files that have been edited since in a way that conflicts, and were left alone. */
  skipped: GitPath[];
}

export class Journal {
  readonly #folder: string;
  readonly #file: string;

  constructor(home: string, private readonly root: string) {
    const name = createHash("sha256").update(root).digest("hex").slice(0, 24);
    this.#folder = join(home, "projects", name);
    this.#file = join(this.#folder, "journal.json");
  }

  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return withLock(join(this.#folder, "lock"), work);
  }

  /** What was cut short with the saved work in this folder, which is needed to finish it. */
  interrupted(folder: string): Action | undefined {
    const entry = readState(this.#file, entrySchema);
    return entry && basename(entry.folder) === basename(folder) ? entry.action : undefined;
  }

  /** Makes the project's planned changes, wholly or not at all. */
  async commit(
    work: SavedWork,
    project: ProjectFiles,
    purpose: Pick<Entry, "action" | "runId" | "ledger">,
  ): Promise<void> {
    const { changes } = project;
    await work.store.fetch(project.store.git, idsOf(changes));
    const entry: Entry = { ...purpose, folder: work.folder, changes };
    await writeFiles(work.store, this.root, changes, {
      begin: () => writeAtomically(this.#file, JSON.stringify(entry)),
      abandon: () => remove(this.#file),
      isStale: (path) => project.isStale(path),
    });
    // The project has changed, so this is no failure. The journal stays for the next command.
    orUndefined(() => {
      writeLedger(work, entry.ledger);
      remove(this.#file);
    });
  }

  async finishInterrupted(env: Environment): Promise<Finished | undefined> {
    removeStaging(this.root);
    const entry = readState(this.#file, entrySchema);
    const work = entry && SavedWork.open(entry.folder, env);
    if (!entry || !work) return void remove(this.#file);
    const { action, runId, changes, ledger } = entry;
    const project = new ProjectFiles(work.store, []);
    const sides = [sideOf(changes, "from"), sideOf(changes, "to")];
    const conflicts = await new Merge(project, sides, { label: runId, isLiteral: true }).plan();
    const skipped = [...conflicts.map(({ path }) => path), ...project.blockedPaths()];
    project.leaveAlone(skipped);
    await writeFiles(work.store, this.root, project.changes, {
      isStale: (path) => project.isStale(path),
    });
    writeLedger(work, { ...ledger, unmarked: [...ledger.unmarked, ...skipped] });
    remove(this.#file);
    return { action, runId, changes, skipped };
  }
}
