/** What `apply` and `undo` have done to the project with one run's work. */
import { join } from "node:path";
import * as z from "zod/mini";
import { writeAtomically } from "../../system/files.ts";
import { changeSchema, filesSchema } from "../snapshot/entry.ts";
import type { SavedWork } from "../saved-work.ts";
import { readState } from "../state-file.ts";

export const ledgerSchema = z.object({
  /** The position in the chain of the snapshot that was last applied; 0 after an undo. */
  snapshot: z.number(),
  /** The work's files in the project, as that left them. */
  written: filesSchema,
  /** Files that were left without that snapshot's changes. */
  unmarked: z.array(z.string()),
  /** What each apply changed, for `undo` to take back. `null` if there has been none. */
  landings: z.nullable(z.array(z.array(changeSchema))),
});
export type Ledger = z.infer<typeof ledgerSchema>;

export const UNDONE: Ledger = { snapshot: 0, written: [], unmarked: [], landings: [] };

export function readLedger(work: SavedWork): Ledger {
  const stored = readState(join(work.folder, "ledger.json"), ledgerSchema);
  if (stored) return stored;
  if (!work.state.isInPlace) return { ...UNDONE, landings: null };
  // A child in place has applied its work itself.
  return { ...UNDONE, snapshot: work.last, landings: [work.changesSince(0)] };
}

export function writeLedger(work: SavedWork, ledger: Ledger): void {
  writeAtomically(join(work.folder, "ledger.json"), JSON.stringify(ledger));
}
