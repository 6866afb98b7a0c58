/** `record.json`: everything about a run that we act on. A released format. */
import * as z from "zod/mini";
import { resultSchema } from "../capture/result.ts";
import { runningCommandSchema } from "./command-step.ts";
import { custodyFields } from "./custody-fields.ts";
import { planSchema } from "./plan.ts";
import { reasonSchema } from "./reason.ts";
import { liveReviewsSchema } from "./review-step.ts";
import { lastStep, stepSchema } from "./steps.ts";
import { launchSchema, NO_SESSION, type SessionState } from "./turn-step.ts";

export const RECORD_FORMAT = 3;

const text = z.nullable(z.string());

const phaseSchema = z.discriminatedUnion("is", [
  z.object({
    is: z.enum([
      "queued",
      "preparing",
      "setup",
      "saving",
      "checking",
      "reviewing",
      "closing",
      "ended",
    ]),
  }),
  z.object({ is: z.literal("turn"), why: reasonSchema }),
  z.object({ is: z.literal("waiting"), until: z.number() }),
]);
export type Phase = z.infer<typeof phaseSchema>;

const stateSchema = z.object({
  plan: planSchema,
  /** Always what `next` makes of the history. */
  phase: phaseSchema,
  history: z.array(stepSchema),
  sessionId: text,
  launch: z.nullable(launchSchema),
  command: z.nullable(runningCommandSchema),
  liveReviews: z.optional(liveReviewsSchema),
  activity: z.object({ action: text, at: z.nullable(z.number()) }),
});
export type RunState = z.infer<typeof stateSchema>;

export const recordSchema = z.extend(stateSchema, {
  format: z.literal(RECORD_FORMAT),
  ...custodyFields,
  /** The state as it was published, so that no later release reads another ending into it. */
  result: resultSchema,
});
export type RunRecord = z.infer<typeof recordSchema>;

export function directoryOf(state: RunState): string {
  return lastStep(state, "moved")?.directory ?? state.plan.directory;
}

/** Where each turn's logs are, the one under way included. */
export function turnDirectoriesOf({ history, launch }: RunState): string[] {
  const judged = history.flatMap((step) =>
    step.is === "imported" ? step.turnDirectories : step.is === "turn" ? step.directory : []
  );
  return launch ? [...judged, launch.directory] : judged;
}

export function sessionOf(state: RunState): SessionState {
  const known = (lastStep(state, "turn") ?? lastStep(state, "imported"))?.session ??
    { unavailable: null, tokens: state.plan.resumes?.tokens ?? null };
  return state.sessionId === null ? { ...known, unavailable: NO_SESSION } : known;
}
