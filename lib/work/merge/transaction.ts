/**
 * A change to the project's files. It is written down before it begins, so that whoever comes next
 * can finish one that was killed. The caller holds the project's lock.
 */
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../../errors.ts";
import { remove, writeAtomically } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import type { GitPath } from "../git/paths.ts";
import { SavedWork } from "../saved-work.ts";
import { type Change, changeSchema, isSame, pathsOf, sideOf } from "../snapshot/entry.ts";
import { projectFolder } from "../snapshot/project-store.ts";
import { removeStaging, writeFiles } from "../snapshot/write-files.ts";
import { readState } from "../state-file.ts";
import { applicationSchema } from "./applied.ts";
import { planMerge } from "./merge.ts";
import { ProjectFiles } from "./project-files.ts";
import { removalSchema } from "./user-changes.ts";

const recordSchema = z.object({
  folder: z.string(),
  applications: z.nullable(z.array(applicationSchema)),
  removals: z.array(removalSchema),
  undone: z._default(z.array(applicationSchema), []),
});
/** What a saved work's record will be once the files have changed. */
export type NewRecord = z.infer<typeof recordSchema>;

const entrySchema = z.object({
  action: z.enum(["apply", "undo"]),
  runIds: z.array(z.string()),
  changes: z.array(changeSchema),
  records: z.array(recordSchema),
});
export type TransactionEntry = z.infer<typeof entrySchema>;
export type Action = TransactionEntry["action"];

/** An apply or undo that was cut short and has now been finished. */
export interface Finished {
  action: Action;
  runIds: string[];
  changes: Change[];
  /** Files that have been edited since in a way that conflicts, and were left alone. */
  skipped: GitPath[];
}

export class Transaction {
  readonly #file: string;

  constructor(
    private readonly home: string,
    private readonly root: string,
    private readonly env: Environment,
  ) {
    this.#file = join(projectFolder(home, root), "transaction.json");
  }

  /** What was cut short with the saved work in this folder, which is needed to finish it. */
  interrupted(folder: string): Action | undefined {
    const entry = readState(this.#file, entrySchema);
    const isOwn = entry?.records.some((record) => basename(record.folder) === basename(folder));
    return isOwn ? entry?.action : undefined;
  }

  begin(entry: TransactionEntry): void {
    writeAtomically(this.#file, JSON.stringify(entry));
  }

  /** Makes the project's planned changes, wholly or not at all. */
  async commit(project: ProjectFiles, purpose: Omit<TransactionEntry, "changes">): Promise<void> {
    const { changes, store } = project;
    await writeFiles(store, this.root, changes, {
      begin: () => this.begin({ ...purpose, changes }),
      abandon: () => remove(this.#file),
      isStale: (path) => project.isStale(path),
    });
    // The project has changed, so this is no failure. The entry stays for the next command.
    orUndefined(() => this.#end(purpose.records));
  }

  async finishInterrupted(): Promise<Finished | undefined> {
    removeStaging(this.root);
    const entry = readState(this.#file, entrySchema);
    const store = entry?.records.map((record) => this.#open(record)).find(Boolean)?.store;
    if (!entry || !store) return void remove(this.#file);
    const { action, runIds, changes, records } = entry;
    const project = new ProjectFiles(store);
    await project.read(pathsOf(changes));
    // Nothing of it is there: it had not begun, or the user has taken it out.
    if (changes.every(({ path, from }) => isSame(project.planned.get(path), from))) {
      return void remove(this.#file);
    }
    const sides = [sideOf(changes, "from"), sideOf(changes, "to")];
    const { steps } = await planMerge(project, sides, { label: runIds.join(" ") });
    const conflicts = steps.flatMap(({ conflict, result }) => conflict && result?.path || []);
    const skipped = [...conflicts, ...project.blockedPaths()];
    project.leaveAlone(skipped);
    await writeFiles(store, this.root, project.changes, {
      isStale: (path) => project.isStale(path),
    });
    for (const { applications } of records) applications?.at(-1)?.lacking.push(...skipped);
    this.#end(records);
    return { action, runIds, changes, skipped };
  }

  #open({ folder }: NewRecord): SavedWork | undefined {
    return SavedWork.open({ env: this.env, home: this.home, folder });
  }

  #end(records: NewRecord[]): void {
    for (const record of records) {
      const work = this.#open(record);
      if (!work) continue;
      const { applications, removals, undone } = record;
      work.state = { ...work.state, applications, removals, undone };
      work.save();
    }
    remove(this.#file);
  }
}
