import fs from "node:fs";
import type { RunResult } from "../capture/result.ts";
import { EXIT } from "../errors.ts";
import { print, printJson, printProgress } from "../output/print.ts";
import { activityOf, elapsedOf, localTime, summarise } from "../output/summary.ts";
import { formatTable } from "../output/table.ts";
import { keepOnly } from "../permissions.ts";
import { currentResult, findShowable } from "../store/lookup.ts";
import { loadRecords } from "../store/records.ts";
import { pathWithin } from "../system/platform.ts";
import { oneLine, someOf } from "../text/display.ts";
import { gitRootAbove } from "../workspace/repository.ts";
import { defineCommand, flag, JSON_OPTION } from "./command.ts";

const NEWEST = 10;

export const status = defineCommand({
  name: "status",
  about: "Shows one run, or lists the ten newest of the project in this directory.",
  examples: ["status", "status RUN --json"],
  operands: "[RUN]",
  options: { all: flag("list every run of every project"), json: JSON_OPTION },
  async run({ all, json }, [run]) {
    keepOnly("lookup");
    if (run !== undefined) {
      const found = findShowable(run);
      const result = found.record ? await currentResult(found.record) : found.result;
      if (json) printJson(result);
      else print(summarise(result));
      return EXIT.ok;
    }
    const { records, damaged } = loadRecords();
    const isHere = projectTest(fs.realpathSync("."));
    const listed = all
      ? records
      : records.filter(({ plan }) => isHere(plan.project)).slice(0, NEWEST);
    const results = await Promise.all(listed.map(currentResult));
    if (damaged.length > 0) printProgress(`skipped damaged records: ${someOf(damaged, 3)}`);
    if (json) printJson(results);
    else if (results.length > 0) print(listOf(results));
    else {print(
        records.length > 0 ? "no runs in this project; --all lists the others" : "no runs yet",
      );}
    return EXIT.ok;
  },
});

/** In git the whole repository is one project; elsewhere, a folder and what is below it. */
function projectTest(here: string): (project: string) => boolean {
  const root = gitRootAbove(here);
  return (project) => (root ? pathWithin(root, project) : pathWithin(project, here)) !== undefined;
}

function listOf(results: RunResult[]): string {
  const now = (result: RunResult): string => {
    if (result.resume_at !== null) return `resumes at ${localTime(result.resume_at)}`;
    return result.outcome === "running" ? activityOf(result) : "";
  };
  return formatTable([
    ["RUN", "OUTCOME", "MODEL", "TIME", "TITLE", results.some(now) ? "NOW" : ""],
    ...results.map((result) => [
      result.id,
      result.outcome + (result.verify?.exit_code ? ", check failed" : ""),
      result.model ?? result.backend,
      elapsedOf(result),
      oneLine(result.title, 60),
      oneLine(now(result)),
    ]),
  ]);
}
