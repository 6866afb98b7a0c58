/** A task over all of its runs: what the parent asked for, and what was said in reply. */
import fs from "node:fs";
import { readReport } from "../capture/report.ts";
import { FILE, RunDirectory, type RunFile } from "../capture/run-directory.ts";
import { loadAnswer } from "../store/answers.ts";
import { loadBrief, loadEarlierInstructions } from "../store/briefs.ts";
import type { Plan } from "../store/plan.ts";
import { directoryOf, type RunRecord } from "../store/record.ts";
import { loadRecord } from "../store/records.ts";
import type { Review } from "../store/review-step.ts";
import { lastStep } from "../store/steps.ts";
import type { Host } from "../system/host.ts";
import { answersOf, reportUnderVerdict } from "./answers.ts";
import { toldMessages } from "./messages.ts";
import { FINISH_TASK } from "./prompts/hand-over.ts";
import { CONTINUE_TASK } from "./prompts/requests.ts";
import type { Findings } from "./prompts/review.ts";
import { lastDecision } from "./review/policy.ts";
import { nameOf } from "./review/result.ts";
import { holdsThisRun } from "./run-files.ts";

const LOST_START = "(The first brief of this task is lost.)";

/** This run and those before it that still have a record, oldest first. */
export function runsOfTask(host: Host, last: RunRecord): RunRecord[] {
  const runs = [last];
  for (let id = last.plan.follows; id !== null; id = runs[0]?.plan.follows ?? null) {
    const earlier = loadRecord(host, id);
    if (!earlier) break;
    runs.unshift(earlier);
  }
  return runs;
}

/** `undefined` if it is gone. */
export function briefOf(host: Host, record: RunRecord): string | undefined {
  return loadBrief(host, record.plan.id) ?? fromDirectory(record, FILE.brief);
}

/** The briefs and the messages, in order, without those that only say to go on. */
export function instructionsIn(host: Host, runs: readonly RunRecord[]): string[] {
  const first = runs[0]?.plan;
  const earlier = first?.follows ? loadEarlierInstructions(host, first.id) ?? [LOST_START] : [];
  const texts = runs.flatMap((record) => {
    const brief = briefOf(host, record) ?? `${record.plan.title} (the rest of this brief is lost)`;
    const messages = toldMessages(record).map(({ text }) => text);
    return brief.startsWith(CONTINUE_TASK) || brief === FINISH_TASK
      ? messages
      : [brief, ...messages];
  });
  // A run that starts again repeats what the last one was told.
  return [...earlier, ...texts].map((text) => text.trim())
    .filter((text, at, all) => text !== all[at - 1]);
}

/** The images of all these runs that still exist. */
export function imagesIn(runs: readonly RunRecord[]): string[] {
  return [...new Set(runs.flatMap(({ plan }) => plan.images))].filter((path) =>
    fs.existsSync(path)
  );
}

/** The findings that no later review has withdrawn. A run may end before its reviewers are asked. */
export function openFindingsIn(host: Host, runs: readonly RunRecord[]): Findings[] {
  const open = new Map<string, Findings[]>();
  for (const run of runs) {
    for (const [reviewer, cli] of run.plan.reviewers.entries()) {
      const last = lastDecision(run, reviewer);
      const objections = last?.conclusion === "request-changes" ? [last] : [];
      if (last) open.set(`${reviewer} ${nameOf(cli)}`, findingsIn(host, run.plan, objections));
    }
  }
  const present = runs.at(-1)?.plan.reviewers ?? [];
  return present.flatMap((cli, reviewer) => open.get(`${reviewer} ${nameOf(cli)}`) ?? []);
}

/** The last report or, from a turn that was stopped, the last words. Empty if there are none. */
export function lastReportOf(host: Host, record: RunRecord): string {
  if (lastStep(record, "imported")) return fromDirectory(record, FILE.answer) ?? "";
  const reports = answersOf(record).map((answer) =>
    reportUnderVerdict(answer, loadAnswer(host, record.plan.id, answer.index).text)
  );
  return reports.findLast((text) => text.trim() !== "") ?? "";
}

/** The whole reports of these reviews, or their excerpts once `clean` has removed them. */
export function findingsIn(host: Host, plan: Plan, reviews: readonly Review[]): Findings[] {
  return reviews.map(({ id, reviewer, excerpt }) => {
    const [record, cli] = [loadRecord(host, id), plan.reviewers[reviewer]];
    return {
      model: cli ? nameOf(cli) : id,
      report: record && lastReportOf(host, record) || excerpt,
    };
  });
}

function fromDirectory(record: RunRecord, name: RunFile): string | undefined {
  if (!holdsThisRun(record)) return undefined;
  return readReport(new RunDirectory(directoryOf(record)).file(name)).text || undefined;
}
