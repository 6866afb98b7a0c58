/** What is known about a run in place beside its saved work. */
import * as z from "zod/mini";
import { tipsSchema } from "../git/refs.ts";
import { unkeptSchema } from "./damage.ts";
import { intervalSchema } from "./intervals.ts";

const openSchema = z.object({
  runId: z.string(),
  owner: z.enum(["child", "check"]),
  since: z.number(),
  /** The project at that time. */
  tree: z.string(),
  unkept: unkeptSchema,
  tips: tipsSchema,
  head: z.nullable(z.string()),
  branch: z._default(z.nullable(z.string()), null),
  /** Our own files in the project. */
  ours: z.array(z.string()),
  /** The other runs that were writing. */
  present: z.array(z.string()),
  /** After a crash, the run's last sign of life. */
  lastSeenAt: z.optional(z.number()),
});
export type OpenInterval = z.infer<typeof openSchema>;

export const inPlaceStateSchema = z.object({
  intervals: z.array(intervalSchema),
  /** The turn or check that is under way. */
  open: z.nullable(openSchema),
});
export type InPlaceState = z.infer<typeof inPlaceStateSchema>;
