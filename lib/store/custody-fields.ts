/** What the record holds of the processes behind a run, and of where it began. */
import * as z from "zod/mini";
import { text } from "../capture/result-fields.ts";

const fingerprintSchema = z.object({ length: z.number(), checksum: z.number(), hash: z.string() });
export type Fingerprint = z.infer<typeof fingerprintSchema>;

const environmentSchema = z.object({
  salt: z.string(),
  /** The variables that choose the run's tools, account and provider, unless they hold a secret. */
  values: z.record(z.string(), z.string()),
  /** Of all others. */
  hashes: z.record(z.string(), z.string()),
  /** With these, a process that lacks a secret can still recognise it. */
  secrets: z.array(fingerprintSchema),
});
export type StoredEnvironment = z.infer<typeof environmentSchema>;

export const custodyFields = {
  supervisor: z.object({
    pid: z.number(),
    start: text,
    seenAt: z.number(),
    /** How often the run has changed hands. */
    term: z.number(),
    /** It belongs to no command, so the end of one does not cancel it. */
    detached: z.boolean(),
    /** While a run is being recovered: the last sign of life of the supervisor that died. */
    lostAt: z.optional(z.number()),
  }),
  tree: z.object({
    mark: z.string(),
    root: z.nullable(
      z.object({
        pid: z.number(),
        from: z.number(),
        until: z.number(),
        killsAtOnce: z.optional(z.boolean()),
      }),
    ),
    known: z.array(z.object({ pid: z.number(), start: z.string() })),
  }),
  /** As it was at the launch. Runs from before format 3 have none. */
  environment: z.optional(environmentSchema),
  /** The key of the request that started this run, and all the runs that it started. */
  request: z.optional(z.object({ key: z.string(), runs: z.array(z.string()) })),
  /** While a run in place is at rest: the branch that it left, or `null` for a detached HEAD. */
  branch: z.optional(text),
};
