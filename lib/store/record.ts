/** `record.json`: everything about a run that we act on. A released format. */
import * as z from "zod/mini";
import { resultSchema } from "../capture/result.ts";
import { planSchema } from "./plan.ts";
import { lastStep, NO_SESSION, reasonSchema, type SessionState, stepSchema } from "./steps.ts";

export const RECORD_FORMAT = 2;

const text = z.nullable(z.string());

const phaseSchema = z.discriminatedUnion("is", [
  z.object({ is: z.enum(["preparing", "setup", "saving", "checking", "closing", "ended"]) }),
  z.object({ is: z.literal("turn"), why: reasonSchema }),
  z.object({ is: z.literal("waiting"), until: z.number() }),
]);
export type Phase = z.infer<typeof phaseSchema>;

/** What it takes to judge the turn under way, should its supervisor die. */
export const launchSchema = z.object({
  directory: z.string(),
  resumedId: text,
  /** For a CLI that can write only in the project. */
  reportInProject: text,
  /** Folders that the CLI may leave behind, and that were not there before. */
  litter: z.array(z.string()),
  /** Files in the project for this turn only: our copies for the CLI, and its own in `.git`. */
  lent: z.prefault(z.array(z.string()), []),
  /** The names of the messages in its prompt. */
  messages: z.prefault(z.array(z.string()), []),
  /** Known from the CLI's exit on, while its other processes are still being ended. */
  exitCode: z.prefault(z.nullable(z.number()), null),
});
export type Launch = z.infer<typeof launchSchema>;

const stateSchema = z.object({
  plan: planSchema,
  /** Always what `next` makes of the history. */
  phase: phaseSchema,
  history: z.array(stepSchema),
  sessionId: text,
  launch: z.nullable(launchSchema),
  /** The user's command that is under way. */
  command: z.nullable(z.object({ is: z.enum(["setup", "check"]), shown: z.string() })),
  activity: z.object({ action: text, at: z.nullable(z.number()) }),
});
export type RunState = z.infer<typeof stateSchema>;

export const recordSchema = z.extend(stateSchema, {
  format: z.literal(RECORD_FORMAT),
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
