/** Many runs, a line each. */
import type { RunResult } from "../capture/result.ts";
import { oneLine } from "../text/display.ts";
import { activityOf, elapsedOf, localTime } from "./summary.ts";
import { formatTable } from "./table.ts";

export function listOf(results: RunResult[]): string {
  const now = (result: RunResult): string => {
    if (result.unwatched) return "nothing is watching it: run wait";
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
