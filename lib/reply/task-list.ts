/** What stands below the table of tasks: why some need the user, and what to do next. */
import { endedWell, isLimit, isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { say, suggest, type Text } from "../message.ts";
import type { Task } from "../operations/tasks.ts";
import type { Unread } from "../store/records.ts";
import { oneLine, someOf } from "../text/display.ts";
import { fitted } from "../text/width.ts";
import { nextStep, orResume, waitFor } from "./advice.ts";
import { detailsOf, sharedFolder } from "./comparison.ts";
import { activityOf, localTime, plainText } from "./facts.ts";
import { type Lines, listed, quote } from "./lines.ts";
import { distinctNames } from "./task-names.ts";
import { byUrgency, type Layout, needOf, taskTable, totalsByCli } from "./task-table.ts";

const NOTE_COLUMNS = 160;
const HEADING_COLUMNS = 60;

/** For `status`: each task that is not simply done gets one line below the table. */
export function listTasks(given: readonly Task[], layout: Layout): Lines {
  const tasks = byUrgency(given);
  const columns = Math.min(layout.columns ?? Infinity, NOTE_COLUMNS);
  const notes = tasks.map((task) => {
    const note = noteOn(task);
    return note && fitted(`${endOf(task.latest.id)}: ${note}`, columns);
  });
  return [
    ...taskTable(tasks, layout),
    ...notes,
    ...limitLines(tasks),
    ...totalsByCli(tasks),
    ...(layout.byProject ? [] : adviceOn(tasks, false)),
  ];
}

/** For `wait`: the same table, and then each task's report. */
export function reportTasks(given: readonly Task[], layout: Layout, any: boolean): Lines {
  const tasks = byUrgency(given);
  const results = tasks.map(({ latest }) => latest);
  const folder = sharedFolder(results);
  const names = distinctNames(tasks.map(({ name }) => name), HEADING_COLUMNS);
  const sections = tasks.flatMap(({ latest: result, heldBy }, index) => {
    // What a limit's text and its advice say is the same for all, so it is said once.
    const isLimited = isAtALimit(result) && !result.unwatched;
    const shown = isLimited
      ? { ...result, evidence: null, reset_at: null, worktree: null }
      : result;
    const resume = isLimit(result) && orResume(result, "after the limit, resume");
    const lines = detailsOf(shown, {
      showsVerdict: /\W\s*\w/.test(result.verdict ?? ""),
      namesItsFile: folder === undefined,
      advice: isLimited ? resume : nextStep(result, heldBy),
    });
    return lines.some(Boolean) ? [`\n${names[index]} · ${result.id}`, ...lines] : [];
  });
  return [
    ...taskTable(tasks, layout),
    ...limitLines(tasks),
    ...totalsByCli(tasks),
    ...sections,
    folder && results.some(({ ended_at }) => ended_at) &&
    `${sections.length > 0 ? "\n" : ""}reports: ${folder}/RUN/${FILE.answer}`,
    ...adviceOn(tasks, true, any),
  ];
}

export function skippedRecords({ damaged, later }: Unread): Lines {
  return [
    listed("skipped damaged records", damaged, 3),
    listed("skipped records of a later release", later, 3),
  ];
}

/** The end of an id names its run too. */
function endOf(id: string): string {
  return id.slice(-6);
}

function isAtALimit(result: RunResult): boolean {
  return isLimit(result) || result.outcome === "waiting";
}

function noteOn(task: Task): string {
  const { latest } = task;
  const { outcome, verdict, data, evidence, resume_at: resumeAt } = latest;
  if (latest.unwatched) return "nothing is watching it";
  if (resumeAt !== null) return `resumes by itself at ${localTime(resumeAt)}`;
  if (outcome === "running") return oneLine(activityOf(latest));
  if (outcome === "queued") {
    return task.after.length > 0 ? `after ${task.after.map(endOf).join(", ")}` : "";
  }
  if (isAtALimit(latest) || ["apply", "nothing"].includes(needOf(task))) return "";
  const said = verdict ?? (data === null ? null : JSON.stringify(data));
  // A verdict that claims success does not say what went wrong.
  const isClaim = latest.conclusion === "done" || (outcome !== "reported" && evidence !== null);
  return plainText(((isClaim ? evidence : said ?? evidence) ?? "").replace(/\n+/g, " | "));
}

/** For each CLI, the newest text of its limit. */
function limitLines(tasks: readonly Task[]): Lines {
  const timeOf = ({ latest }: Task): string => latest.ended_at ?? latest.started_at;
  const stopped = tasks.filter(({ latest }) => isAtALimit(latest))
    .sort((a, b) => timeOf(b).localeCompare(timeOf(a)));
  return [...new Set(stopped.map(({ limitedCli }) => limitedCli))].flatMap((cli) => {
    const own = stopped.filter(({ limitedCli }) => limitedCli === cli).map(({ latest }) => latest);
    const [{ evidence = null, reset_at: resetAt = null } = {}] = own;
    const reset = resetAt ? `it resets at ${localTime(resetAt)}` : "its reset time is unknown";
    return [
      `limit of ${cli}, met by ${someOf(own.map(({ id }) => endOf(id)), 10)}; ${reset}`,
      quote(evidence && oneLine(evidence, 300)),
    ];
  });
}

/** `tasks` are in order of urgency. */
function adviceOn(tasks: readonly Task[], hasReports: boolean, any = false): Lines {
  const ready = readyToApply(tasks);
  const next = nextFor(tasks, hasReports, any) ??
    (hasReports ? afterTheEnd(tasks) : ready.length > 0 && "judge the work before you apply it");
  return [
    ready.length > 0 && say`apply: ${suggest("apply", ready)}`,
    next && say`next: ${next}`,
  ];
}

function afterTheEnd(tasks: readonly Task[]): string {
  const results = tasks.map(({ latest }) => latest);
  return [
    results.some(({ verdict, data }) => verdict !== null || data !== null) && "judge the reports",
    results.some(isLimit) &&
    "tell the user of the limit, and do not switch CLI or model; those runs will not resume by themselves",
  ].filter(Boolean).join("; ") || "none of them ended well: see what each one needs, above";
}

function nextFor(tasks: readonly Task[], hasReports: boolean, any: boolean): Text | undefined {
  const unfinished = tasks.map(({ latest }) => latest).filter(isUnfinished);
  const wait = waitFor(unfinished.map(({ id }) => id), any);
  if (unfinished.some(({ unwatched }) => unwatched)) {
    return say`take up what nothing watches: ${wait}`;
  }
  const [first] = tasks;
  if (first && !hasReports && ["answer", "attention", "requeue"].includes(needOf(first))) {
    return say`see what is needed first: ${suggest("status", (first.heldBy ?? first.latest).id)}`;
  }
  if (unfinished.length === 0) return undefined;
  const [resumeAt] = tasks.flatMap(({ latest, heldBy }) => (heldBy ?? latest).resume_at ?? [])
    .sort();
  return resumeAt && unfinished.every(({ outcome }) => outcome !== "running")
    ? say`stop polling and tell the user that the work resumes by itself at
      ${localTime(resumeAt)}; after that: ${wait}`
    : say`${unfinished.length} not ended, so do not start them again: ${wait}`;
}

/** The runs of one project that ended well, have no rival that did too, and build on nothing that is held back. */
function readyToApply(tasks: readonly Task[]): string[] {
  if (new Set(tasks.map(({ latest }) => latest.project)).size > 1) return [];
  const isGood = ({ latest }: Task): boolean =>
    endedWell(latest) && latest.worktree?.state !== "discarded";
  const uses = new Map<string, number>();
  for (const key of tasks.filter(isGood).flatMap(({ job, request }) => [`job ${job}`, request])) {
    uses.set(key, (uses.get(key) ?? 0) + 1);
  }
  const isWanted = (task: Task): boolean =>
    needOf(task) === "apply" && isGood(task) &&
    uses.get(`job ${task.job}`) === 1 && uses.get(task.request) === 1;
  const taskOf = new Map(tasks.flatMap((task) => task.runs.map(({ id }) => [id, task] as const)));
  const startOf = ({ runs }: Task): string => runs[0]?.started_at ?? "";
  const ids = tasks.filter(isWanted).sort((a, b) => startOf(a).localeCompare(startOf(b)))
    .filter(({ applyFirst }) => applyFirst.flatMap((id) => taskOf.get(id) ?? []).every(isWanted))
    .flatMap(({ applyFirst, latest }) => [...applyFirst, latest.id]);
  return [...new Set(ids.map((id) => taskOf.get(id)?.latest.id ?? id))];
}
