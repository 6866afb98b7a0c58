/** The fields of `result.json` about the files. */
import * as z from "zod/mini";
import { added, texts } from "./result-fields.ts";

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
  })),
  worktree: z.nullable(z.object({ path: z.string(), left_out: texts, unapplied: z.boolean() })),
};
