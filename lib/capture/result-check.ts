/** The fields of `result.json` about `--setup` and `--verify`. */
import * as z from "zod/mini";
import { added, number, text, texts } from "./result-fields.ts";

const commandSchema = z.object({ command: z.string(), exit_code: number });

/** Present whenever a check was asked for. Unlike `verify`, it speaks only for the latest work. */
const checkSchema = z.object({
  command: z.string(),
  state: z.enum([
    "passed",
    "failed",
    "could-not-start",
    "closed-pipe",
    "stopped",
    "running",
    "waiting",
    "not-run",
  ]),
  /** Why it was not run, what it waits for, or what came of the original tests. */
  detail: text,
  snapshot: text,
  outside_work: texts,
  unreachable: texts,
});
export type CheckResult = z.infer<typeof checkSchema>;

export const checkFields = {
  setup: added(commandSchema),
  verify: z.nullable(z.extend(commandSchema, {
    rounds: z.optional(z.number()),
    original_tests: added(z.object({ paths: texts, exit_code: number })),
  })),
  check: added(checkSchema),
};
