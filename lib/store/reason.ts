import * as z from "zod/mini";

/** Why the CLI is launched. */
export const reasonSchema = z.enum([
  "task",
  "limit",
  "check",
  "review",
  "schema",
  "verdict",
  "message",
]);
export type Reason = z.infer<typeof reasonSchema>;
