/** What the record holds of the processes behind a run. */
import * as z from "zod/mini";
import { text } from "../capture/result-fields.ts";

export const custodyFields = {
  supervisor: z.object({
    pid: z.number(),
    start: text,
    seenAt: z.number(),
    /** How often the run has changed hands. */
    term: z.number(),
    /** It belongs to no command, so the end of one does not cancel it. */
    detached: z.boolean(),
  }),
  tree: z.object({
    mark: z.string(),
    root: z.nullable(z.object({ pid: z.number(), from: z.number(), until: z.number() })),
    known: z.array(z.object({ pid: z.number(), start: z.string() })),
  }),
};
