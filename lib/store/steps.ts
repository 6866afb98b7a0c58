/** A run's history is a list of these. Their texts are masked before they are stored. */
import * as z from "zod/mini";
import { endOutcomeSchema, leftoverSchema, resultSchema } from "../capture/result.ts";
import { placeSchema, workSchema } from "../workspace/outline.ts";
import { tokensSchema } from "./plan.ts";

const text = z.nullable(z.string());
const number = z.nullable(z.number());

/** Why the CLI is launched. */
export const reasonSchema = z.enum(["task", "limit", "check", "schema", "message"]);
export type Reason = z.infer<typeof reasonSchema>;

/** Whether a session can be resumed. */
const sessionSchema = z.object({
  /** Why not, if so. */
  unavailable: text,
  /** Its totals, for a CLI that counts that way. */
  tokens: z.nullable(tokensSchema),
});
export type SessionState = z.infer<typeof sessionSchema>;

/** The usual reason for `unavailable`. */
export const NO_SESSION = "the CLI never started one";
/** Nothing was done in it, so a later turn of the same run loses nothing in a new session. */
export const NOT_SAVED = "the CLI keeps none until the model has answered";

const command = {
  /** As it may be shown. */
  command: z.string(),
  /** `null` if it was stopped. */
  exitCode: number,
  /** What its output says of a failure. */
  failure: z.string(),
  workedMs: z.number(),
};

const factSchema = z.discriminatedUnion("is", [
  z.object({ is: z.literal("prepared"), place: placeSchema }),
  z.object({ is: z.literal("setup"), ...command }),
  z.object({
    is: z.literal("turn"),
    why: reasonSchema,
    /** Where its logs are. */
    directory: z.string(),
    outcome: endOutcomeSchema,
    exitCode: z.number(),
    cliExitCode: number,
    evidence: text,
    /** Without a `result`, `data` stands in for it. */
    verdict: z.nullable(z.object({ result: text, source: z.enum(["report", "message"]) })),
    /** The value that fits `--schema`, or why there is none. */
    data: z.optional(z.unknown()),
    schemaFaults: z.optional(z.array(z.string())),
    /** The names of the messages in its prompt. */
    messages: z.array(z.string()),
    /** The model has shown that it got the prompt. */
    wasHeard: z.boolean(),
    /** We stopped it to pass on a message. */
    wasInterrupted: z.boolean(),
    /** A second conclusion that disagrees with it. */
    otherVerdict: z.optional(z.string()),
    /** The model that answered, if the CLI says. */
    model: z.optional(z.string()),
    resetAt: number,
    /** When a limit that is worth waiting for will have passed. */
    resumeAt: number,
    usage: z.nullable(z.object({
      scope: z.enum(["run", "session"]),
      tokens: tokensSchema,
      costUsd: z.optional(z.number()),
    })),
    /** The CLI ended the turn itself, so it has reported all the usage that there was. */
    isWhole: z.boolean(),
    denials: z.array(z.string()),
    session: sessionSchema,
    workedMs: z.number(),
  }),
  z.object({ is: z.literal("check"), ...command }),
  /** A look at the child's work; `null` if it showed nothing new, or there is no git. */
  z.object({ is: z.literal("saved"), work: z.nullable(workSchema) }),
  z.object({ is: z.literal("waited") }),
  z.object({
    is: z.literal("told"),
    messages: z.array(z.object({ name: z.string(), text: z.string() })),
  }),
  /** Something ends the run early. */
  z.object({
    is: z.literal("stop"),
    outcome: z.enum(["timeout", "cancelled", "lost", "failed"]),
    exitCode: z.number(),
    reason: z.string(),
  }),
  /** The directory that `--run` named is no longer this run's, so its files go here. */
  z.object({ is: z.literal("moved"), directory: z.string() }),
  z.object({
    is: z.literal("closed"),
    changedMeanwhile: z.nullable(z.array(z.string())),
    report: resultSchema.shape.report,
  }),
  /** `apply`, `undo` or `discard` has changed whether the worktree holds unapplied work. */
  z.object({ is: z.literal("delivered"), unapplied: z.boolean() }),
  /** A run that ended in format 1, which kept no history. */
  z.object({
    is: z.literal("imported"),
    result: resultSchema,
    session: sessionSchema,
    turnDirectories: z.array(z.string()),
  }),
]);

export const stepSchema = z.intersection(
  factSchema,
  z.object({
    at: z.number(),
    warnings: z.array(z.string()),
    leftovers: z.optional(z.array(leftoverSchema)),
  }),
);

/** What a phase found out. With its time and its warnings, it is a step. */
export type Fact = z.infer<typeof factSchema>;
export type Step = z.infer<typeof stepSchema>;
export type StepOf<Kind extends Step["is"]> = Extract<Step, { is: Kind }>;

export function stepsOf<Kind extends Step["is"]>(
  { history }: { history: readonly Step[] },
  kind: Kind,
): StepOf<Kind>[] {
  return history.filter((step): step is StepOf<Kind> => step.is === kind);
}

export function lastStep<Kind extends Step["is"]>(
  state: { history: readonly Step[] },
  kind: Kind,
): StepOf<Kind> | undefined {
  return stepsOf(state, kind).at(-1);
}
