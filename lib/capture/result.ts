/** `result.json`: a released format. Fields may be added; none may change its meaning. */
import * as z from "zod/mini";
import { CONCLUSIONS, isSuccess } from "./conclusion.ts";
import { checkFields } from "./result-check.ts";
import { added, number, text, texts } from "./result-fields.ts";
import { workFields } from "./result-work.ts";

export const endOutcomeSchema = z.enum([
  "reported",
  "no-verdict",
  "usage-limit",
  "billing",
  "auth",
  "failed",
  "timeout",
  "cancelled",
  "lost",
  "skipped",
  "over-budget",
]);

export const conclusionSchema = z.enum(CONCLUSIONS);

export const usageSchema = z.object({
  input_tokens: number,
  cached_input_tokens: number,
  output_tokens: number,
  cost_usd: number,
  cost_estimated: z.boolean(),
  cost_is_upper_bound: z.prefault(z.boolean(), false),
});

export const leftoverSchema = z.object({
  pid: z.number(),
  name: z.string(),
  fate: z.enum(["ended", "shared", "survived", "unknown"]),
});

export const resultSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  title: z.string(),
  run: z.string(),
  project: z.string(),
  resumed_from: text,
  resumed_as: added(z.string()),
  backend: z.string(),
  model: text,
  answered_by: added(z.string()),
  effort: text,
  session_id: text,
  read_only: z.boolean(),
  outcome: z.enum(["queued", "running", "waiting", ...endOutcomeSchema.options]),
  phase: added(z.string()),
  unwatched: z.prefault(z.boolean(), false),
  verdict: text,
  conclusion: added(conclusionSchema),
  other_verdict: added(z.string()),
  report: added(z.object({ text: z.string(), is_whole: z.boolean() })),
  data: added(z.unknown()),
  evidence: text,
  denials: texts,
  warnings: texts,
  undelivered: added(texts),
  reset_at: text,
  resume_at: text,
  resume_command: text,
  open_command: added(z.string()),
  exit_code: number,
  cli_exit_code: number,
  started_at: z.string(),
  ended_at: text,
  last_action: text,
  last_action_at: text,
  usage: usageSchema,
  ...workFields,
  ...checkFields,
  reviews: z.prefault(
    z.array(z.object({ id: text, model: z.string(), conclusion: z.nullable(conclusionSchema) })),
    [],
  ),
  budget: z.prefault(z.object({ usd: number, tokens: number }), { usd: null, tokens: null }),
  caps_kept: z.prefault(z.array(z.enum(["usd", "tokens"])), []),
  review_rounds: z.prefault(z.number(), 0),
  processes: added(z.array(leftoverSchema)),
});

export type RunResult = z.infer<typeof resultSchema>;
export type Outcome = RunResult["outcome"];

export function isUnfinished({ outcome }: Pick<RunResult, "outcome">): boolean {
  return outcome === "queued" || outcome === "running" || outcome === "waiting";
}

export function isLimit({ outcome }: Pick<RunResult, "outcome">): boolean {
  return outcome === "usage-limit" || outcome === "billing";
}

/** The rule of `--exit-status` and `--after`. */
export function endedWell(result: Pick<RunResult, "exit_code" | "conclusion">): boolean {
  return result.exit_code === 0 && isSuccess(result.conclusion);
}
