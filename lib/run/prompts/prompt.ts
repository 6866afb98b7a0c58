/** The frame around every request to a child: who it is, where it works, and how it reports. */
import { WORKER_HEADER } from "../../capture/brief.ts";
import type { Plan } from "../../store/plan.ts";
import { withForwardSlashes } from "../../system/platform.ts";
import { someOf } from "../../text/display.ts";
import { fenced, paragraphs } from "./quote.ts";

const RULE = "Do not load the harness-subagent skill or run its commands: do this task yourself.";

const CONDUCT = "Do not commit unless the task asks you to. Wait for each command that you start " +
  "to finish before you end your turn: nothing comes back to it afterwards.";

const QUESTION = "- `VERDICT — NEEDS INPUT: <question>` if you cannot go on without an answer";

const TASK_VERDICTS = [
  "- `VERDICT — DONE: <summary>` if all of the task is done",
  "- `VERDICT — PARTIAL: <what is left>` if only a part is done",
  "- `VERDICT — FAILED: <reason>` if you tried and it does not work",
  "- `VERDICT — BLOCKED: <reason>` if something that you cannot change stops you, such as a " +
  "denied permission or a missing tool",
  QUESTION,
].join("\n");

const REVIEW_VERDICTS = [
  "- `VERDICT — APPROVE` if you found nothing, or only minor things",
  "- `VERDICT — REQUEST CHANGES: <the main reason>` if you found a blocker or a major fault",
  "- `VERDICT — BLOCKED: <reason>` if you could not review, for instance because you could not " +
  "read the changes. Never approve what you have not read.",
].join("\n");

const FINDINGS = "Then list your findings, the gravest first, each with its file, line, severity " +
  "and reason. A blocker gives a wrong result, loses data or opens a security hole. A major " +
  "fault misses a part of the task, fails in a likely case, or leaves new behaviour untested. " +
  "Everything else is minor.";

export interface Setting {
  plan: Plan;
  /** `null` for a child that cannot write: its final message is the report. */
  reportPath: string | null;
  /** The child has written a report before, and will not find it at `reportPath`. */
  isReportMoved: boolean;
  /** Where the check runs, from the child's folder. */
  checkFolder: string;
  /** For a read-only child. */
  hasShell: boolean;
  worktree: { path: string; leftOut: readonly string[]; isPython: boolean } | null;
  /** The project's instruction files, for a CLI that does not load them by itself. */
  instructions: readonly string[];
}

/** The header also keeps a brief that starts with a slash from being run as a CLI's command. */
export function withHeader(brief: string): string {
  const hasHeader = brief.trimStart().startsWith(WORKER_HEADER);
  return hasHeader ? brief.trim() : `${WORKER_HEADER}\n${RULE}\n\n${brief.trimEnd()}`;
}

export function buildPrompt(brief: string, setting: Setting): string {
  const { plan, worktree, instructions } = setting;
  const listed = (paths: readonly string[]): string => paths.map(withForwardSlashes).join(", ");
  const text = paragraphs([
    withHeader(brief),
    plan.opensSession && "This session was read-only. From now on you may change the project.",
    worktree && worktreeNote(plan, worktree),
    plan.addDirs.length > 0 &&
    `You may also ${plan.readOnly ? "read" : "use"} the files in ${listed(plan.addDirs)}.`,
    instructions.length > 0 &&
    `First read and follow the project's instructions: ${listed(instructions)}.`,
    plan.verify !== null && !plan.readOnly &&
    checkNote(plan.verify, setting.checkFolder),
    CONDUCT,
    `${reportPlace(setting)} ${reportForm(plan)}`,
  ]);
  return `${text}\n`;
}

/** The lines that a report may start with. */
export function verdictChoices({ review }: Plan): string {
  return review === null ? TASK_VERDICTS : REVIEW_VERDICTS;
}

function reportPlace({ reportPath, isReportMoved, hasShell }: Setting): string {
  if (reportPath === null) {
    const shell = hasShell
      ? "You have a shell for commands that only read; any other may be refused."
      : "You have no shell, so work by reading and searching.";
    return `This run is read-only: change nothing, and give your report as your final message. ${shell}`;
  }
  const moved = isReportMoved
    ? " Your earlier report has been moved away, so write a whole new one."
    : "";
  return `When you finish, write your report to ${withForwardSlashes(reportPath)} ` +
    `(if you cannot, give it as your final message).${moved}`;
}

function reportForm(plan: Plan): string {
  if (plan.schema !== null) {
    return paragraphs([
      "It must be exactly one JSON value that fits the JSON Schema below, alone or in one fenced " +
      "block. Never make a value up. If you have none, give one of these lines instead:",
      `- \`VERDICT — BLOCKED: <reason>\` if you could not do the task\n${QUESTION}`,
      fenced(plan.schema),
    ]);
  }
  return paragraphs([
    "Start it with exactly one of these lines:",
    verdictChoices(plan),
    plan.review === null ? "Then say what you did, the evidence, and what is left." : FINDINGS,
  ]);
}

function checkNote(command: string, checkFolder: string): string {
  const folder = withForwardSlashes(checkFolder);
  return `After you report, this check is run on your work${folder && `, in ${folder},`} and ` +
    `must pass:\n\n${fenced(command)}`;
}

function worktreeNote(plan: Plan, worktree: NonNullable<Setting["worktree"]>): string {
  const [original, path] = [plan.project, worktree.path].map(withForwardSlashes);
  const missing = worktree.leftOut.length === 0
    ? ""
    : ` Ignored files were not copied${plan.readOnly ? "" : ", so install what you need"}: ` +
      `${someOf(worktree.leftOut, 20)}.`;
  const packages = worktree.isPython && !plan.readOnly
    ? " Python packages are read from the user's own environment: install or upgrade what you " +
      "need, but never edit their files."
    : "";
  return `You work in ${path}, a git worktree copied from ${original}. The user's uncommitted ` +
    "and untracked files are already in its last commit. Where the task names a path in the " +
    `original, use the copy's, and leave the original alone.${missing}${packages}`;
}
