/** What the record holds of one turn of the CLI, while it runs and afterwards. */
import * as z from "zod/mini";
import { endOutcomeSchema } from "../capture/result.ts";
import { number, text } from "../capture/result-fields.ts";
import { tokensSchema } from "./plan.ts";
import { reasonSchema } from "./reason.ts";

/** Whether a session can be resumed. */
export const sessionSchema = z.object({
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

const usageSchema = z.object({
  scope: z.enum(["run", "session"]),
  tokens: tokensSchema,
  costUsd: z.optional(z.number()),
});
export type TurnUsage = z.infer<typeof usageSchema>;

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
  /** Where this turn begins in the CLI's session file. Absent if that is unknown. */
  sessionOffset: z.optional(z.number()),
  /** What it has used so far. */
  usage: z.optional(usageSchema),
  /** It runs in the narrower permission mode, since the CLI refused the usual one. */
  fallback: z.optional(z.boolean()),
});
export type Launch = z.infer<typeof launchSchema>;

export const turnSchema = z.object({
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
  usage: z.nullable(usageSchema),
  /** It ran in the narrower permission mode, and so do the run's later turns. */
  fallback: z.optional(z.boolean()),
  /** The CLI ended the turn itself, so it has reported all the usage that there was. */
  isWhole: z.boolean(),
  denials: z.array(z.string()),
  session: sessionSchema,
  workedMs: z.number(),
});
