/** `record.json`: everything about a run that we act on. A released format. */
import * as z from "zod/mini";
import { resultSchema } from "../capture/result.ts";
import { once } from "../once.ts";
import { CLI_NAMES } from "../registry/model.ts";
import { RUN_ID } from "./home.ts";

/** The usual `sessionUnavailable`. */
export const NO_SESSION = "the CLI never started one";

export const recordSchema = once(() => {
  const id = z.string().check(z.regex(RUN_ID));
  const text = z.nullable(z.string());
  const tokens = z.nullable(
    z.object({ input: z.number(), cached: z.number(), output: z.number() }),
  );
  return z.object({
    format: z.literal(1),
    /** What was asked for, checked and resolved. It never changes. */
    plan: z.object({
      id,
      directory: z.string(),
      /** We made the directory, so `clean` may delete it. */
      ownsDirectory: z.boolean(),
      project: z.string(),
      backend: z.enum(CLI_NAMES),
      program: z.string(),
      model: text,
      /** The model as the CLI is told it; for cursor this holds the effort too. */
      modelArgument: text,
      effort: text,
      price: z.nullable(z.object({ usdPerMtokIn: z.number(), usdPerMtokOut: z.number() })),
      images: z.array(z.string()),
      readOnly: z.boolean(),
      worktree: z.nullable(z.object({ id, throwaway: z.boolean() })),
      verify: text,
      timeoutMs: z.number(),
      idleTimeoutMs: z.number(),
      waitsForLimit: z.boolean(),
      background: z.boolean(),
      /** The session that this run continues. */
      resumes: z.nullable(
        z.object({ sessionId: z.string(), originRun: z.string(), runId: text, tokens }),
      ),
    }),
    /** False where the state directory could not be written; the record then lives in memory. */
    stored: z.boolean(),
    supervisor: z.object({ pid: z.number(), start: text, seenAt: z.number() }),
    tree: z.object({
      mark: z.string(),
      root: z.nullable(z.object({ pid: z.number(), from: z.number(), until: z.number() })),
      known: z.array(z.object({ pid: z.number(), start: z.string() })),
    }),
    /** The launch, and a second one after a limit. */
    attempts: z.array(z.object({
      directory: z.string(),
      resumedId: text,
      /** For a CLI that can write only in the project. */
      reportInProject: text,
      litter: z.array(z.string()),
    })),
    /** The worktree's snapshot from before the launch. */
    startSnapshot: text,
    /** Why the session cannot be resumed, if so. */
    sessionUnavailable: text,
    /** The CLI has given the session's id to a new, empty one. */
    sessionWasReplaced: z.boolean(),
    /** The session's totals at the end of this run, for CLIs that count that way. */
    sessionTokens: tokens,
    result: resultSchema(),
  });
});

export type RunRecord = z.infer<ReturnType<typeof recordSchema>>;
export type Plan = RunRecord["plan"];
export type Attempt = RunRecord["attempts"][number];
