/** A run's history is a list of these. Their texts are masked before they are stored. */
import * as z from "zod/mini";
import { leftoverSchema, resultSchema } from "../capture/result.ts";
import { placeSchema, workSchema } from "../work/index.ts";
import { checkSchema, setupSchema } from "./command-step.ts";
import { reviewedSchema, reviewRequestSchema } from "./review-step.ts";
import { sessionSchema, turnSchema } from "./turn-step.ts";

const factSchema = z.discriminatedUnion("is", [
  /** Its turn in the queue has come. */
  z.object({ is: z.literal("admitted") }),
  z.object({ is: z.literal("prepared"), place: placeSchema }),
  setupSchema,
  turnSchema,
  checkSchema,
  reviewRequestSchema,
  reviewedSchema,
  /** A look at the child's work; `null` if it showed nothing new, or there is no git. */
  z.object({ is: z.literal("saved"), work: z.nullable(workSchema) }),
  z.object({ is: z.literal("waited") }),
  /** Another process has taken the run up. Its warnings say what could not be restored. */
  z.object({ is: z.literal("taken-up") }),
  z.object({
    is: z.literal("told"),
    messages: z.array(z.object({ name: z.string(), text: z.string() })),
  }),
  /** Something ends the run early. */
  z.object({
    is: z.literal("stop"),
    outcome: z.enum(["timeout", "cancelled", "lost", "failed", "skipped", "over-budget"]),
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
  z.object({
    is: z.literal("delivered"),
    unapplied: z.boolean(),
    isDiscarded: z.optional(z.boolean()),
  }),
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
