/** What the history holds of `--setup` and `--verify`. */
import * as z from "zod/mini";

const command = {
  /** As it may be shown. */
  command: z.string(),
  /** `null` if it was stopped. */
  exitCode: z.nullable(z.number()),
  /** What its output says of a failure. */
  failure: z.string(),
  workedMs: z.number(),
};

export const setupSchema = z.object({ is: z.literal("setup"), ...command });
export const checkSchema = z.object({ is: z.literal("check"), ...command });

/** The user's command that is under way. */
export const runningCommandSchema = z.object({ is: z.enum(["setup", "check"]), shown: z.string() });
