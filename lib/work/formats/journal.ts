import { join } from "node:path";
import * as z from "zod/mini";
import { remove } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import { Transaction } from "../merge/transaction.ts";
import { SavedWork } from "../saved-work.ts";
import { changeSchema } from "../snapshot/entry.ts";
import { projectFolder } from "../snapshot/project-store.ts";
import { readState } from "../state-file.ts";
import { applicationsOf, ledgerSchema } from "./format-2.ts";
import { convert } from "./index.ts";

const journalSchema = z.object({
  action: z.enum(["apply", "undo"]),
  runId: z.string(),
  folder: z.string(),
  changes: z.array(changeSchema),
  ledger: ledgerSchema,
});

/** An apply or undo that 0.2.0 left half done. The caller holds the project's lock. */
export async function convertJournal(home: string, root: string, env: Environment): Promise<void> {
  const file = join(projectFolder(home, root), "journal.json");
  const journal = readState(file, journalSchema);
  if (!journal) return;
  const { action, runId, folder, changes, ledger } = journal;
  await convert({ env, home, folder }, true);
  const work = SavedWork.open({ env, home, folder });
  if (work) {
    const record = {
      undone: [],
      folder,
      applications: applicationsOf(ledger, work, Date.now()),
      removals: work.state.removals,
    };
    new Transaction(home, root, env).begin({ action, runIds: [runId], changes, records: [record] });
  }
  remove(file);
}
