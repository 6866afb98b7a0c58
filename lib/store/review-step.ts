/** What a run's history holds of its reviews. Each review is a run of its own. */
import * as z from "zod/mini";
import { conclusionSchema, endOutcomeSchema, usageSchema } from "../capture/result.ts";
import { number } from "../capture/result-fields.ts";

const assignment = {
  /** Its place among the plan's reviewers. */
  reviewer: z.number(),
  id: z.string(),
};

/** Stored before the reviewers start, so that their runs are found after a crash. */
export const reviewRequestSchema = z.object({
  is: z.literal("review-requested"),
  reviews: z.array(z.object(assignment)),
});

const reviewSchema = z.object({
  ...assignment,
  /** The id of the files that the reviewer saw. */
  snapshot: z.string(),
  outcome: endOutcomeSchema,
  /** `null` unless the review ended cleanly. */
  conclusion: z.nullable(conclusionSchema),
  /** The start of its report, or the reason why it gave none. */
  excerpt: z.string(),
  resetAt: number,
  /** When a limit that is worth waiting for will have passed. */
  resumeAt: number,
  usage: usageSchema,
});
export type Review = z.infer<typeof reviewSchema>;

/** What each review that is under way has used so far. */
export const liveReviewsSchema = z.array(z.object({ reviewer: z.number(), usage: usageSchema }));

export const reviewedSchema = z.object({
  is: z.literal("reviewed"),
  reviews: z.array(reviewSchema),
  workedMs: z.number(),
});
