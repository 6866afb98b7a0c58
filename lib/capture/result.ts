/** `result.json`: a released format. Fields may be added; none may change its meaning. */
import * as z from "zod/mini";
import { once } from "../once.ts";
import { CLI_NAMES } from "../registry/model.ts";

export const resultSchema = once(() => {
  const text = z.nullable(z.string());
  const number = z.nullable(z.number());
  return z.object({
    format: z.literal(1),
    id: z.string(),
    title: z.string(),
    run: z.string(),
    project: z.string(),
    resumed_from: text,
    backend: z.enum(CLI_NAMES),
    model: text,
    effort: text,
    session_id: text,
    read_only: z.boolean(),
    outcome: z.enum([
      "running",
      "waiting",
      "reported",
      "no-verdict",
      "usage-limit",
      "billing",
      "auth",
      "failed",
      "timeout",
      "cancelled",
      "lost",
    ]),
    verdict: text,
    evidence: text,
    denials: z.array(z.string()),
    warnings: z.array(z.string()),
    reset_at: text,
    resume_at: text,
    resume_command: text,
    exit_code: number,
    cli_exit_code: number,
    started_at: z.string(),
    ended_at: text,
    last_action: text,
    last_action_at: text,
    usage: z.object({
      input_tokens: number,
      cached_input_tokens: number,
      output_tokens: number,
      cost_usd: number,
      cost_estimated: z.boolean(),
    }),
    changed_files: z.nullable(z.array(z.string())),
    worktree: z.nullable(
      z.object({ path: z.string(), left_out: z.array(z.string()), unapplied: z.boolean() }),
    ),
    verify: z.nullable(z.object({ command: z.string(), exit_code: number })),
  });
});

export type RunResult = z.infer<ReturnType<typeof resultSchema>>;
export type Outcome = RunResult["outcome"];

export function isUnfinished({ outcome }: RunResult): boolean {
  return outcome === "running" || outcome === "waiting";
}

export const UNKNOWN_USAGE: RunResult["usage"] = {
  input_tokens: null,
  cached_input_tokens: null,
  output_tokens: null,
  cost_usd: null,
  cost_estimated: false,
};
