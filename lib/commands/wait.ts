import type { RunResult } from "../capture/result.ts";
import { showProgress } from "../output/progress.ts";
import { presentResults } from "../output/results.ts";
import { keepOnly } from "../permissions.ts";
import { waitForRuns } from "../spawn/background.ts";
import { findShowable } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { defineCommand, duration, JSON_OPTION } from "./command.ts";

export const wait = defineCommand({
  name: "wait",
  about: "Waits for runs and exits with their code, or with 75 while any goes on.\n" +
    "Ending this command does not end the runs.",
  examples: ["wait RUN --wait 8m"],
  operands: "RUN...",
  options: {
    wait: duration("wait no longer than this (default: until the end)"),
    json: JSON_OPTION,
  },
  async run(options, runs) {
    // A run that turns out to be lost is cleaned up.
    keepOnly("spawn", "workspace");
    const found = runs.map(findShowable);
    const waited = await waitWithProgress(
      found.flatMap(({ record }) => record ?? []),
      options.wait,
    );
    const results = found.map(({ record, result }) => record && waited.shift() || result);
    return presentResults(results, options);
  },
});

export async function waitWithProgress(
  records: RunRecord[],
  waitMs = Infinity,
): Promise<RunResult[]> {
  let results: RunResult[] = [];
  const stopProgress = showProgress(() => results);
  await waitForRuns(records, waitMs, (now) => results = now.map(({ result }) => result))
    .finally(stopProgress);
  return results;
}
