/** What a turn starts with: a directory for its logs, the files that it needs, and its prompt. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { briefFromFile } from "../../capture/brief.ts";
import { readReport, REPORT_PREFIX } from "../../capture/report.ts";
import { FILE, RunDirectory, type RunFile, TURN_PREFIX } from "../../capture/run-directory.ts";
import type { Adapter } from "../../registry/adapter.ts";
import type { Reason } from "../../store/reason.ts";
import { lastStep, stepsOf } from "../../store/steps.ts";
import { type Launch, NOT_SAVED } from "../../store/turn-step.ts";
import { linkStatus } from "../../system/files.ts";
import { pathWithin, randomHex } from "../../system/platform.ts";
import { futureGitLitter, gitRootAbove } from "../../work/index.ts";
import { undeliveredMessages } from "../messages.ts";
import * as words from "../prompt.ts";
import type { Run } from "../run.ts";
import { cwdOf } from "./process.ts";

export interface Briefing {
  launch: Launch;
  prompt: string;
}

/** Gives the path at which the child can read a file of ours, if there is such a file. */
type Lend = (file: string) => string | undefined;

export async function briefTurn(run: Run, adapter: Adapter, why: Reason): Promise<Briefing> {
  const { plan, record } = run;
  const cwd = cwdOf(run);
  const directory = why === "task" ? run.directory : laterDirectory(run, why);
  const messages = undeliveredMessages(record);
  const inProject = (name: string): string => join(cwd, `${REPORT_PREFIX}${randomHex(6)}${name}`);
  const gitLitter = plan.readOnly && await futureGitLitter(adapter.gitLitter, cwd, run.host.env);
  const launch: Launch = {
    directory: directory.path,
    resumedId: lastStep(record, "turn")?.session.unavailable === NOT_SAVED
      ? null
      : record.sessionId,
    reportInProject: adapter.reportsInProject && !plan.readOnly ? inProject(".md") : null,
    litter: (adapter.litter ?? []).map((name) => join(cwd, name))
      .filter((path) => !linkStatus(path)),
    lent: gitLitter ? [gitLitter] : [],
    messages: messages.map(({ name }) => name),
    exitCode: null,
  };
  const lend: Lend = (file) => {
    if (!linkStatus(file)?.isFile()) return undefined;
    if (!adapter.reportsInProject) return file;
    const copy = inProject(".txt");
    fs.copyFileSync(file, copy, fs.constants.COPYFILE_EXCL);
    launch.lent.push(copy);
    return copy;
  };

  const asked = await requestFor(run, why, directory, lend);
  const told = messages.length > 0 ? [words.fromParent(messages.map(({ text }) => text))] : [];
  // The copy that an earlier turn was lent is gone.
  const needsDiff = plan.review?.isNew && adapter.reportsInProject && why !== "task";
  const diff = needsDiff && lend(run.directory.file(FILE.diff));
  const brief = [...asked, ...told, ...(diff ? [words.diffHasMoved(diff)] : [])].join("\n\n");
  if (why !== "task") directory.write(FILE.brief, `${brief}\n`);
  const worktree = lastStep(record, "prepared")?.place.worktree;
  const skipsInstructions = adapter.skipsInstructions === "when-read-only"
    ? plan.readOnly
    : adapter.skipsInstructions;
  const prompt = words.buildPrompt(brief, {
    plan: { ...plan, verify: plan.verify && run.redact(plan.verify) },
    reportPath: plan.readOnly ? null : launch.reportInProject ?? run.directory.file(FILE.report),
    worktree: worktree ? { path: cwd, leftOut: worktree.leftOut } : null,
    instructions: skipsInstructions ? instructionFiles(cwd) : [],
  });
  directory.write(FILE.prompt, prompt);
  return { launch, prompt };
}

/** The report so far is moved aside, so that any `report.md` after this turn is this turn's. */
function laterDirectory(run: Run, why: Exclude<Reason, "task">): RunDirectory {
  const own = run.directory;
  const number = stepsOf(run.record, "turn").length + 1;
  const directory = new RunDirectory(
    join(own.path, why === "limit" ? TURN_PREFIX.limit + randomHex(2) : TURN_PREFIX.other + number),
  );
  own.repair();
  directory.repair();
  if (linkStatus(own.file(FILE.report))) {
    own.moveTo(FILE.report, why === "limit" ? own : directory, FILE.draft);
  }
  if (why === "limit") own.write(FILE.retry, `${directory.path}\n`);
  return directory;
}

/** The paragraphs that say what this turn is for. */
async function requestFor(
  run: Run,
  why: Reason,
  directory: RunDirectory,
  lend: Lend,
): Promise<string[]> {
  const { plan: { review, failedCheck }, record, directory: own } = run;
  const ownFile = (name: RunFile): string | undefined => lend(own.file(name));
  switch (why) {
    case "task":
      return [
        (await briefFromFile(own.file(FILE.brief))).text.trimEnd(),
        ...(failedCheck ? [words.afterFailedCheck(failedCheck, ownFile(FILE.failedCheck))] : []),
        ...(review?.isNew ? [diffToReview(review.base, ownFile(FILE.diff))] : []),
      ];
    case "limit":
      return [words.afterLimit(ownFile(FILE.draft)), ...await repeated(run, directory, lend)];
    case "check": {
      const { exitCode = null, failure = "" } = lastStep(record, "check") ?? {};
      // The next check starts a new log, and this one stays with the round that it caused.
      const log = own.file(FILE.verifyLog);
      if (linkStatus(log)?.isFile()) directory.copyIn(FILE.failedCheck, log);
      const lent = lend(directory.file(FILE.failedCheck));
      return [words.afterFailedCheck({ exitCode, failure }, lent)];
    }
    case "review":
    case "verdict":
      return [];
    case "schema":
      return [words.afterBadValue(lastStep(record, "turn")?.schemaFaults ?? [])];
    case "message":
      return lastStep(record, "turn")?.wasInterrupted
        ? [words.INTERRUPTED, ...await repeated(run, directory, lend)]
        : [];
  }
}

/** What was asked in the last turns, if nothing shows that the model got it. */
async function repeated(run: Run, directory: RunDirectory, lend: Lend): Promise<string[]> {
  const turns = stepsOf(run.record, "turn");
  const unheard = turns.slice(turns.findLastIndex(({ wasHeard }) => wasHeard) + 1)
    .find(({ why }) => why !== "limit" && why !== "message");
  // A run that had to move has left its brief behind.
  if (!unheard || pathWithin(run.directory.path, unheard.directory) === undefined) return [];
  const asked = await requestFor(run, unheard.why, directory, lend).catch(() => []);
  return asked.length > 0 ? [words.REPEATED, ...asked] : [];
}

function diffToReview(base: string, file: string | undefined): string {
  if (file === undefined) throw new Error(`${FILE.diff} is gone from the run's directory`);
  const { text } = readReport(file);
  return words.toReview(base, file, text.length <= words.INLINE_DIFF_LIMIT ? text : undefined);
}

/** The project's instructions for agents, from the repository's root down to the child's folder. */
function instructionFiles(cwd: string): string[] {
  const root = gitRootAbove(cwd) ?? cwd;
  const own = ["AGENTS.md", "CLAUDE.md"].map((name) => join(cwd, name))
    .filter((path) => fs.existsSync(path));
  return cwd === root ? own : [...instructionFiles(dirname(cwd)), ...own];
}
