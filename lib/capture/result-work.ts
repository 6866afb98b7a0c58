/** The fields of `result.json` about the files. */
import * as z from "zod/mini";
import { added, texts } from "./result-fields.ts";

const addedTexts = z._default(texts, []);

export const workFields = {
  changed_files: z.nullable(texts),
  changed_meanwhile: added(texts),
  work: added(z.object({
    files: texts,
    lines_added: z.number(),
    lines_removed: z.number(),
    ignored: texts,
    commits: texts,
    thrown_away: texts,
    not_kept: texts,
    deleted: addedTexts,
    reverted: addedTexts,
    changed_by_check: addedTexts,
    uncertain: addedTexts,
    concurrent_runs: addedTexts,
    switched_branch: added(z.object({ from: z.string(), to: z.nullable(z.string()) })),
    lost_commits: z._default(
      z.array(z.object({ id: z.string(), subject: z.string(), ref: z.string(), restore: texts })),
      [],
    ),
  })),
  worktree: z.nullable(
    z.object({
      path: z.string(),
      left_out: texts,
      unapplied: z.boolean(),
      /** `null` while it has no work. */
      state: added(z.enum(["unapplied", "applied", "discarded"])),
    }),
  ),
};
