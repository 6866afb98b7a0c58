/** What a turn starts with: a directory for its logs, the files that it needs, and its prompt. */
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { REPORT_PREFIX } from "../../capture/report.ts";
import { FILE, RunDirectory, TURN_PREFIX } from "../../capture/run-directory.ts";
import type { Adapter } from "../../registry/adapter.ts";
import { hasReadOnlyShell } from "../../registry/clis.ts";
import type { Reason } from "../../store/reason.ts";
import { lastStep, stepsOf } from "../../store/steps.ts";
import { type Launch, NOT_SAVED } from "../../store/turn-step.ts";
import { copyPrivately, linkStatus } from "../../system/files.ts";
import { randomHex } from "../../system/platform.ts";
import { futureGitLitter, gitRootAbove } from "../../work/index.ts";
import { checkFolderOf } from "../environment.ts";
import { undeliveredMessages } from "../messages.ts";
import { buildPrompt, withHeader } from "../prompts/prompt.ts";
import { fromParent } from "../prompts/requests.ts";
import { diffHasMoved } from "../prompts/review.ts";
import type { Run } from "../run.ts";
import { cwdOf } from "./process.ts";
import { type Lend, requestFor } from "./request.ts";

export interface Briefing {
  launch: Launch;
  prompt: string;
}

export async function briefTurn(run: Run, adapter: Adapter, why: Reason): Promise<Briefing> {
  const { plan, record } = run;
  const cwd = cwdOf(run);
  const isReportMoved = why !== "task" && linkStatus(run.directory.file(FILE.report)) !== undefined;
  const directory = why === "task" ? run.directory : laterDirectory(run, why);
  const messages = why === "verdict" ? [] : undeliveredMessages(record);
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
    copyPrivately(file, copy);
    launch.lent.push(copy);
    return copy;
  };

  const asked = requestFor(run, why, directory, lend);
  const told = messages.length > 0 ? [fromParent(messages.map(({ text }) => text))] : [];
  // The copy that an earlier turn was lent is gone.
  const needsDiff = plan.review?.isNew && adapter.reportsInProject && why !== "task" &&
    why !== "verdict";
  const diff = needsDiff && lend(run.directory.file(FILE.diff));
  const brief = [...asked, ...told, ...(diff ? [diffHasMoved(diff)] : [])].join("\n\n");
  if (why !== "task") directory.write(FILE.brief, `${brief}\n`);
  const worktree = lastStep(record, "prepared")?.place.worktree;
  const skipsInstructions = adapter.skipsInstructions === "when-read-only"
    ? plan.readOnly
    : adapter.skipsInstructions;
  const prompt = why === "verdict" ? `${withHeader(brief)}\n` : buildPrompt(brief, {
    plan: { ...plan, verify: plan.verify && run.redact(plan.verify) },
    reportPath: plan.readOnly ? null : launch.reportInProject ?? run.directory.file(FILE.report),
    isReportMoved,
    checkFolder: relative(cwd, checkFolderOf(record)),
    hasShell: hasReadOnlyShell(plan),
    worktree: worktree
      ? { path: cwd, leftOut: worktree.leftOut, isPython: isPythonProject(cwd) }
      : null,
    instructions: skipsInstructions ? instructionFiles(cwd) : [],
  });
  directory.write(FILE.prompt, prompt);
  return { launch, prompt };
}

/**
 * The report so far is moved aside, so that any `report.md` after this turn is this turn's. The
 * question for the verdict asks for no report, and leaves it.
 */
function laterDirectory(run: Run, why: Exclude<Reason, "task">): RunDirectory {
  const own = run.directory;
  const number = stepsOf(run.record, "turn").length + 1;
  const directory = new RunDirectory(
    join(own.path, why === "limit" ? TURN_PREFIX.limit + randomHex(2) : TURN_PREFIX.other + number),
  );
  own.repair();
  directory.repair();
  if (why !== "verdict" && linkStatus(own.file(FILE.report))) {
    own.moveTo(FILE.report, why === "limit" ? own : directory, FILE.draft);
  }
  if (why === "limit") own.write(FILE.retry, `${directory.path}\n`);
  return directory;
}

function isPythonProject(folder: string): boolean {
  return ["pyproject.toml", "setup.py", "requirements.txt"].some((name) =>
    linkStatus(join(folder, name))
  );
}

/** The project's instructions for agents, from the repository's root down to the child's folder. */
function instructionFiles(cwd: string): string[] {
  const root = gitRootAbove(cwd) ?? cwd;
  const own = ["AGENTS.md", "CLAUDE.md"].map((name) => join(cwd, name))
    .filter((path) => fs.existsSync(path));
  return cwd === root ? own : [...instructionFiles(dirname(cwd)), ...own];
}
