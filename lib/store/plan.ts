/** What was asked for, checked and resolved. A run's plan never changes. */
import * as z from "zod/mini";
import { RUN_ID } from "./home.ts";

const id = z.string().check(z.regex(RUN_ID));
const text = z.nullable(z.string());

export const tokensSchema = z.object({ input: z.number(), cached: z.number(), output: z.number() });

export const planSchema = z.object({
  id,
  /** The runs that one call started share it. */
  callId: z.nullable(id),
  title: z.string(),
  startedAt: z.number(),
  directory: z.string(),
  /** We made the directory, so `clean` may delete it. */
  ownsDirectory: z.boolean(),
  /** False where the state directory could not be written: the record then ends with the run. */
  recorded: z.boolean(),
  /** The words that start this program, for the commands that the result suggests. */
  self: z.array(z.string()),
  project: z.string(),
  /** It becomes part of a folder's name. */
  backend: z.string().check(z.regex(/^\w[\w.-]*$/)),
  program: z.string(),
  /** The command of an ACP agent, as the settings had it. */
  agent: z.optional(z.array(z.string())),
  model: text,
  /** The model as the CLI is told it; for cursor this holds the effort too. */
  modelArgument: text,
  effort: text,
  price: z.nullable(z.object({ usdPerMtokIn: z.number(), usdPerMtokOut: z.number() })),
  images: z.array(z.string()),
  readOnly: z.boolean(),
  /** What read-only needs under the user's settings. */
  readOnlyArgs: z.array(z.string()),
  worktree: z.nullable(z.object({ id, throwaway: z.boolean() })),
  setup: text,
  verify: text,
  fixRounds: z.number(),
  /** The check that failed in the run that this one continues. */
  failedCheck: z.nullable(z.object({ exitCode: z.nullable(z.number()), failure: z.string() })),
  /** A new review has its diff in the run's directory; a resumed one has it in its session. */
  review: z.nullable(z.object({ base: z.string(), isNew: z.boolean() })),
  /** A JSON Schema, as JSON. */
  schema: text,
  addDirs: z.array(z.string()),
  web: z.boolean(),
  /** From the user's settings. */
  extraArgs: z.array(z.string()),
  /** It may write in a session that was read-only. */
  opensSession: z.boolean(),
  timeoutMs: z.number(),
  idleTimeoutMs: z.number(),
  waitsForLimit: z.boolean(),
  /** The session that this run continues, and its totals so far if the CLI counts that way. */
  resumes: z.nullable(z.object({
    sessionId: z.string(),
    originRun: z.string(),
    runId: text,
    tokens: z.nullable(tokensSchema),
  })),
});

export type Plan = z.infer<typeof planSchema>;
