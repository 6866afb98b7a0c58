/** Tasks at a glance: a row for each, with those that need the user first, and the totals. */
import { isSuccess } from "../capture/conclusion.ts";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import type { Task } from "../operations/tasks.ts";
import { totalUsage } from "../run/review/result.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { oneLine } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";
import { fitted, widthOf } from "../text/width.ts";
import { checkOf } from "./check-lines.ts";
import { changedOf, costOf, endedBadly, linesOf, plainText, tokensOf } from "./facts.ts";
import type { Lines } from "./lines.ts";
import { reviewOf } from "./review-lines.ts";
import { formatTable } from "./table.ts";
import { distinctNames } from "./task-names.ts";

const NAME_COLUMNS = 48;
const MODEL_COLUMNS = 17;

/** What a task needs, the most urgent first. */
const NEEDS = ["answer", "take-up", "attention", "requeue", "apply", "time", "nothing"] as const;
export type Need = typeof NEEDS[number];

export function needOf({ latest, appliedRival }: Task): Need {
  const { conclusion, outcome, worktree } = latest;
  if (latest.unwatched) return "take-up";
  if (isUnfinished(latest)) return "time";
  if (latest.resumed_as !== null || worktree?.state === "discarded" || appliedRival) {
    return "nothing";
  }
  if (conclusion === "needs-input") return "answer";
  // Whoever has applied work has accepted it.
  if (worktree?.state === "applied") return "nothing";
  if (outcome === "skipped") return "requeue";
  // Whoever cancels a run knows how it ended.
  if (endedBadly(latest) && outcome !== "cancelled") return "attention";
  return worktree?.unapplied ? "apply" : "nothing";
}

export function byUrgency(tasks: readonly Task[]): Task[] {
  const rank = (task: Task): number => NEEDS.indexOf(needOf(task));
  return tasks.toSorted((a, b) => rank(a) - rank(b));
}

export interface Layout {
  /** The screen's width. Where a row is wider, each task takes two lines. */
  columns?: number;
  /** Each project's tasks stand under its path. */
  byProject?: boolean;
}

export function taskTable(tasks: readonly Task[], layout: Layout = {}): Lines {
  const { columns = Infinity, byProject = false } = layout;
  const groups = new Map<string, Task[]>();
  for (const task of tasks) {
    const key = byProject ? task.latest.project : "";
    groups.set(key, groups.get(key) ?? []).get(key)?.push(task);
  }
  const ordered = [...groups.values()].flat();
  const [heading, ...entries] = entriesOf(ordered, columns);
  return [
    heading,
    ...ordered.flatMap(({ latest: { project } }, index) => {
      const isFirst = byProject && project !== ordered[index - 1]?.latest.project;
      return [isFirst && `\n${pathLine(project, columns)}`, entries[index]];
    }),
  ];
}

function entriesOf(tasks: Task[], columns: number): string[] {
  const names = (width: number): string[] => distinctNames(tasks.map(({ name }) => name), width);
  const heads = [
    ["RUN", "STATE", "MODEL"],
    ...tasks.map(({ latest }) => [
      latest.id,
      stateOf(latest),
      fitted(latest.model ?? latest.backend, MODEL_COLUMNS),
    ]),
  ];
  const facts = [["CHECK", "REVIEW", "WORK", "TIME", "COST"], ...tasks.map(factsOf)];
  const isUsed = (_: string, column: number): boolean =>
    facts.some((row, at) => at > 0 && row[column]);
  const titles = ["TASK", ...names(NAME_COLUMNS)];
  const wide = formatTable(heads.map((head, row) => [
    ...head,
    ...(facts[row] ?? []).filter(isUsed).map((cell) => cell || "-"),
    titles[row] ?? "",
  ])).split("\n");
  if (wide.every((line) => widthOf(line) <= columns)) return wide;

  const nameAt = formatTable(heads.map((head) => [...head, "TASK"])).indexOf("TASK");
  const narrow = ["TASK", ...names(Math.max(columns - nameAt, 20))];
  const [heading = "", ...lines] = formatTable(
    heads.map((head, row) => [...head, narrow[row] ?? ""]),
  )
    .split("\n");
  return [
    heading,
    ...lines.map((line, index) => {
      const [check, review, ...rest] = facts[index + 1] ?? [];
      const second = [
        check && `check ${check}`,
        review && `review ${review}`,
        ...rest,
        plainText(tasks[index]?.latest.verdict ?? ""),
      ];
      return `${line}\n  ${fitted(second.filter(Boolean).join(" · "), columns - 2)}`;
    }),
  ];
}

function stateOf({ outcome, conclusion, exit_code: exitCode }: RunResult): string {
  if (outcome !== "reported") return outcome;
  // The child's claim is not the state, where a check or a review has not borne it out.
  const isClaim = conclusion === null || isSuccess(conclusion);
  return isClaim && exitCode !== 0 ? "not-passed" : conclusion ?? outcome;
}

/** A worktree's result covers the whole task. In place, each run has only its own changes. */
function sizeOf({ latest, runs }: Task): string {
  const parts = latest.worktree ? [latest] : runs;
  const files = new Set(parts.flatMap((run) => changedOf(run) ?? [])).size;
  if (files === 0) return "";
  const lines = (key: "lines_added" | "lines_removed"): number =>
    parts.reduce((sum, { work }) => sum + (work?.[key] ?? 0), 0);
  const counts = parts.some(linesOf) ? ` +${lines("lines_added")} -${lines("lines_removed")}` : "";
  return `${files} file${files > 1 ? "s" : ""}${counts}`;
}

function factsOf(task: Task): string[] {
  const { latest, spending, elapsedMs } = task;
  const total = { usage: totalUsage(spending.map(({ usage }) => usage)) };
  return [
    checkOf(latest).replace(/ \(exit \d+\)| after \d+ fix rounds?/g, ""),
    reviewOf(latest),
    [sizeOf(task), latest.worktree?.unapplied ? "not applied" : latest.worktree?.state].filter(
      Boolean,
    )
      .join(", "),
    formatDuration(elapsedMs.reduce((sum, each) => sum + each, 0)),
    costOf(total, true) || tokensOf(total),
  ];
}

/** Its end says most. */
function pathLine(project: string, columns: number): string {
  const letters = Array.from(oneLine(withForwardSlashes(project), 4096));
  return Array.from(fitted(letters.reverse().join(""), Math.min(columns, 4096))).reverse().join("");
}

export function totalsByCli(tasks: readonly Task[]): Lines {
  const spending = tasks.flatMap(({ spending }) => spending);
  return [...new Set(spending.map(({ cli }) => cli))].sort().map((name) => {
    const count = tasks.filter((task) => task.spending.some(({ cli }) => cli === name)).length;
    const usage = totalUsage(spending.filter(({ cli }) => cli === name).map(({ usage }) => usage));
    const parts = [`${count} task${count > 1 ? "s" : ""}`, tokensOf({ usage }), costOf({ usage })];
    return `total for ${name}: ${parts.filter(Boolean).join(", ")}`;
  });
}
