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

/** The check once more, with the tests as they were before the work. */
const originalTestsSchema = z.object({
  paths: z.array(z.string()),
  /** `null` if it could not be found out. */
  exitCode: z.nullable(z.number()),
  /** What failed, or why that is unknown. */
  detail: z.string(),
});
export type OriginalTests = z.infer<typeof originalTestsSchema>;

export const setupSchema = z.object({ is: z.literal("setup"), ...command });

export const checkSchema = z.object({
  is: z.literal("check"),
  ...command,
  /** A failure that is the shell's, and says nothing of the work. */
  shellFault: z.optional(z.enum(["could-not-start", "closed-pipe"])),
  /** The files that it saw; absent outside git. */
  snapshot: z.optional(z.string()),
  originalTests: z.optional(originalTestsSchema),
  /** What a pass saw that is no part of the work, such as an edit in `node_modules`. */
  outsideWork: z.optional(z.array(z.string())),
  /** Paths that lead out of the repository, and so to nothing from a worktree. */
  unreachable: z.optional(z.array(z.string())),
});

/** The user's command that is under way. */
export const runningCommandSchema = z.object({
  is: z.enum(["setup", "check"]),
  shown: z.string(),
  /** It has not started: this one's check is running in the same project. */
  waitsFor: z.optional(z.string()),
});
