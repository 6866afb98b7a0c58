/** What was asked for, checked and resolved. A run's plan never changes. */
import * as z from "zod/mini";
import { RUN_ID } from "./home.ts";

const id = z.string().check(z.regex(RUN_ID));
const text = z.nullable(z.string());

export const tokensSchema = z.object({ input: z.number(), cached: z.number(), output: z.number() });

/** A field that plans from format 2 lack. */
function added<T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | null> {
  return z.prefault(z.nullable(schema), null);
}

/** Which CLI runs, and how it is started. */
const cliSchema = z.object({
  /** It becomes part of a folder's name. */
  backend: z.string().check(z.regex(/^\w[\w.-]*$/)),
  program: z.string(),
  /** The command of an ACP agent, as the settings had it. */
  agent: z.optional(z.array(z.string())),
  model: text,
  /** The model as the CLI is told it; for cursor this holds the effort too. */
  modelArgument: text,
  effort: text,
  price: z.nullable(
    z.object({
      usdPerMtokIn: z.number(),
      usdPerMtokOut: z.number(),
      usdPerMtokCached: z.optional(z.number()),
    }),
  ),
  /** What read-only needs under the user's settings. */
  readOnlyArgs: z.array(z.string()),
  /** From the user's settings. */
  extraArgs: z.array(z.string()),
});
export type PlannedCli = z.infer<typeof cliSchema>;

export const planSchema = z.object({
  id,
  /** The runs that one call started share it. */
  callId: z.nullable(id),
  /** The other runs that were given the same task by one call. A resume keeps them. */
  rivals: z.prefault(z.array(id), []),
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
  ...cliSchema.shape,
  images: z.array(z.string()),
  readOnly: z.boolean(),
  worktree: z.nullable(z.object({ id, throwaway: z.boolean() })),
  setup: text,
  verify: text,
  /** The check as it may be shown, with its secrets masked. */
  verifyShown: added(z.string()),
  /** The folder of the settings' project table that gave the check, if one did. */
  verifyIn: added(z.string()),
  reviewers: z.prefault(z.array(cliSchema), []),
  /** For checks and reviews together. */
  fixRounds: z.number(),
  /** The check that failed in the run that this one continues. */
  failedCheck: z.nullable(z.object({ exitCode: z.nullable(z.number()), failure: z.string() })),
  /** That run lacked only its review, so its child's answer stands in for the first turn. */
  keepsAnswer: z.optional(z.boolean()),
  review: z.nullable(z.object({
    /** A git revision, or the id of a run. */
    base: z.string(),
    /** `base` is a run, whose files the reviewer gets a copy of. */
    isRun: z.prefault(z.boolean(), false),
    /** The diff is in the run's directory. A resume from format 2 has it only in its session. */
    isNew: z.boolean(),
    /** A secret in the diff was masked. */
    isMasked: z.prefault(z.boolean(), false),
  })),
  /** The run that started this one as one of its reviews. */
  reviewOf: added(id),
  /** A JSON Schema, as JSON. */
  schema: text,
  addDirs: z.array(z.string()),
  web: z.boolean(),
  /** It may write in a session that was read-only. */
  opensSession: z.boolean(),
  timeoutMs: z.number(),
  idleTimeoutMs: z.number(),
  waitsForLimit: z.boolean(),
  /** `--max-usd` and `--max-tokens`. */
  budget: z.prefault(z.object({ usd: z.nullable(z.number()), tokens: z.nullable(z.number()) }), {
    usd: null,
    tokens: null,
  }),
  /** The runs that must end well first, and whose work this one starts from. */
  after: z.prefault(z.array(id), []),
  parallel: added(z.number()),
  /** The user's command, as words, that is told when the run ends or starts to wait. */
  notify: added(z.array(z.string())),
  /** The task's run before this one, whether this one resumes it or takes it over. */
  follows: added(id),
  /** The session of that run, if this one starts another. Claiming it makes this its successor. */
  replaces: added(z.object({ backend: cliSchema.shape.backend, sessionId: z.string() })),
  /** The session that this run continues, and its totals so far if the CLI counts that way. */
  resumes: z.nullable(z.object({
    sessionId: z.string(),
    originRun: z.string(),
    runId: text,
    tokens: z.nullable(tokensSchema),
  })),
});

export type Plan = z.infer<typeof planSchema>;
