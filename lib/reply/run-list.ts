/** Many runs in 80 columns: on one line each if that fits, and else on two. */
import type { RunResult } from "../capture/result.ts";
import type { Unread } from "../store/records.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { oneLine } from "../text/display.ts";
import { fitted, widthOf } from "../text/width.ts";
import { activityOf, elapsedOf, localTime, plainText } from "./facts.ts";
import { type Lines, listed } from "./lines.ts";
import { formatTable } from "./table.ts";

const COLUMNS = 80;
const MODEL_COLUMNS = 17;
const HEADING = ["RUN", "OUTCOME", "MODEL", "TIME", "TITLE"];

/** With `byProject`, each project's runs stand under its path. */
export function listOf(results: RunResult[], byProject = false): string {
  const groups = new Map<string, RunResult[]>();
  for (const result of results) {
    const key = byProject ? result.project : "";
    groups.set(key, groups.get(key) ?? []).get(key)?.push(result);
  }
  const ordered = [...groups.values()].flat();
  const [heading = "", ...entries] = entriesOf(ordered);
  const lines = ordered.flatMap((result, index) => {
    const isFirst = byProject && result.project !== ordered[index - 1]?.project;
    return [...(isFirst ? ["", pathLine(result.project)] : []), entries[index]];
  });
  return [heading, ...lines].join("\n");
}

function entriesOf(results: RunResult[]): string[] {
  const rows = results.map((result) => [
    result.id,
    result.outcome,
    fitted(result.model ?? result.backend, MODEL_COLUMNS),
    elapsedOf(result),
    plainText(result.title),
  ]);
  const news = results.map(newsOf);
  const wide = formatTable([
    [...HEADING, "VERDICT"],
    ...rows.map((row, index) => [...row, news[index] ?? ""]),
  ]).split("\n");
  if (wide.every((line) => widthOf(line) <= COLUMNS)) return wide;

  const [heading = "", ...lines] = formatTable([HEADING, ...rows]).split("\n");
  const titleAt = heading.indexOf("TITLE");
  return [
    heading,
    ...lines.map((line, index) => {
      const first = line.slice(0, titleAt) + fitted(line.slice(titleAt), COLUMNS - titleAt);
      return news[index] ? `${first}\n  ${fitted(news[index], COLUMNS - 2)}` : first;
    }),
  ];
}

/** Its verdict or, while it goes on, what it is doing. */
function newsOf(result: RunResult): string {
  const { unwatched, resume_at: resumeAt, verify, verdict, data, evidence } = result;
  if (unwatched) return "nothing is watching it: run wait";
  if (resumeAt !== null) return `resumes at ${localTime(resumeAt)}`;
  if (result.outcome === "running") return oneLine(activityOf(result));
  const said = verdict ?? (data === null ? evidence ?? "" : JSON.stringify(data));
  return `${verify?.exit_code ? "check failed; " : ""}${plainText(said)}`;
}

/** Its end says most. */
function pathLine(project: string): string {
  const letters = Array.from(oneLine(withForwardSlashes(project), 4096));
  return Array.from(fitted(letters.reverse().join(""), COLUMNS)).reverse().join("");
}

export function skippedRecords({ damaged, later }: Unread): Lines {
  return [
    listed("skipped damaged records", damaged, 3),
    listed("skipped records of a later release", later, 3),
  ];
}
