/** A run in a few lines: how it ended, the evidence, and what to do next. */
import { join } from "node:path";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { needsInput } from "../capture/verdict.ts";
import { findAdapter } from "../registry/clis.ts";
import { withForwardSlashes } from "../system/platform.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine, printable, someOf } from "../text/display.ts";
import { formatDuration, formatLocalTime, MINUTE } from "../text/duration.ts";
import { processLine } from "./process-line.ts";
import { formatTable } from "./table.ts";

const USUAL_WAIT_MS = 8 * MINUTE;

export function modelOf({ backend, model, effort }: RunResult): string {
  return [backend, model, effort].filter(Boolean).join(" ");
}

export function elapsedOf({ started_at, ended_at }: RunResult): string {
  return formatDuration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
}

export function activityOf({ last_action, last_action_at, started_at }: RunResult): string {
  const idle = formatDuration(Date.now() - Date.parse(last_action_at ?? started_at));
  return `${last_action ?? "none yet"} (idle ${idle})`;
}

export function localTime(iso: string): string {
  return formatLocalTime(Date.parse(iso));
}

function costOf({ usage: { cost_usd: cost, cost_estimated: estimated } }: RunResult): string {
  if (cost === null) return "";
  return `$${cost.toFixed(cost < 0.01 ? 4 : 2)}${estimated ? " (estimate)" : ""}`;
}

function stateOf(result: RunResult, { exit_code: code }: { exit_code: number | null }): string {
  if (code === null) return isUnfinished(result) ? "running" : "stopped";
  return code === 0 ? "passed" : `FAILED (exit ${code})`;
}

function checkOf(result: RunResult): string {
  return result.verify ? stateOf(result, result.verify) : "";
}

function fileOf({ run }: RunResult, name: string): string {
  return withForwardSlashes(join(run, name));
}

/** `waitMs` is the slice that the caller waits in. */
export function summarise(result: RunResult, waitMs?: number): string {
  const { id, outcome, verdict, evidence, usage, worktree, setup } = result;
  const isOver = result.ended_at !== null;
  const tokens = usage.input_tokens !== null &&
    `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  const lines = [
    `${outcome} · ${modelOf(result)} · ${elapsedOf(result)} · ${id}`,
    verdict !== null && `VERDICT — ${oneLine(verdict, 500)}`,
    setup && setup.exit_code !== 0 && `setup: ${stateOf(result, setup)}: ${oneLine(setup.command)}`,
    result.verify && `check: ${checkOf(result)}: ${oneLine(result.verify.command)}`,
    evidence?.replace(/^/gm, "  | "),
    outcome === "running" && `last action: ${activityOf(result)}`,
    result.reset_at && `limit resets: ${localTime(result.reset_at)}`,
    result.denials.length > 0 && `denied: ${someOf(result.denials, 3)}`,
    ...result.warnings.map((warning) => `warning: ${warning}`),
    processLine(result),
    ...workLines(result),
    worktree && !result.read_only && `worktree: ${withForwardSlashes(worktree.path)}`,
    worktree?.left_out[0] && `ignored, so not in the worktree: ${someOf(worktree.left_out, 5)}`,
    tokens && `usage: ${[tokens, costOf(result)].filter(Boolean).join(", ")}`,
    isOver ? `report: ${fileOf(result, FILE.answer)}` : `run: ${fileOf(result, "")}`,
    worktree?.unapplied && `apply: ${suggestedCommand("apply", id)}`,
    `next: ${nextStep(result, waitMs)}`,
  ];
  return printable(lines.filter(Boolean).join("\n"));
}

/** `+12 -3`, or nothing if no file differs. */
function linesOf({ work }: RunResult): string {
  return work && work.files.length > 0 ? `+${work.lines_added} -${work.lines_removed}` : "";
}

/** For a worktree, all that `apply` would bring, which a resume adds to. */
function changedOf({ work, changed_files: changed }: RunResult): string[] | null {
  return work?.files ?? changed;
}

function workLines(result: RunResult): (string | false | null)[] {
  const { work, changed_meanwhile: meanwhile, id } = result;
  const [changed, lines] = [changedOf(result), linesOf(result)];
  const listed = (label: string, items: string[] | null = []): string | false =>
    items !== null && items.length > 0 && `${label}: ${someOf(items, 5)}`;
  const thrownAway = listed("the child threw away uncommitted changes to", work?.thrown_away);
  return [
    changed && `changed: ${someOf(changed, 10) || "no files"}${lines && ` (${lines})`}`,
    thrownAway && `${thrownAway}; to get them back: ${suggestedCommand("undo", id)}`,
    listed("ignored, so apply leaves them in the worktree", work?.ignored),
    listed("commits that apply leaves in the worktree", work?.commits),
    listed("not kept, so undo cannot restore them", work?.not_kept),
    listed("changed in the project meanwhile", meanwhile),
  ];
}

export function nextStep(result: RunResult, waitMs?: number): string {
  const { id, resume_command: resume, resume_at: resumeAt } = result;
  const wait = suggestedCommand("wait", id, "--wait", formatDuration(waitMs || USUAL_WAIT_MS));
  const orResume = (lead: string, options = ""): string =>
    resume ? `${lead}: ${resume}${options}` : "start the task again; this run has no session";
  if (result.resumed_as) {
    return `it was resumed as ${result.resumed_as}: ${suggestedCommand("wait", result.resumed_as)}`;
  }
  if (result.unwatched) {
    const when = resumeAt ? `, so it will not resume at ${localTime(resumeAt)} by itself` : "";
    return `nothing is watching it${when}; take it up with: ${wait}`;
  }
  switch (result.outcome) {
    case "running":
      return `it goes on, so do not start it again: ${wait}`;
    case "waiting":
      return `stop polling and tell the user that it resumes by itself at ` +
        `${localTime(resumeAt ?? "")}; after that: ${wait}`;
    case "reported":
      if (needsInput(result.verdict)) return orResume("answer it", ' --task "YOUR ANSWER"');
      return result.exit_code === 0
        ? "read the report and judge it; captured does not mean correct"
        : `read ${fileOf(result, FILE.verifyLog)}, then ${
          orResume("ask for a fix", ' --task "…"')
        }`;
    case "no-verdict":
      return `read what it said, or ${orResume("ask for a verdict")}`;
    case "usage-limit":
      return `tell the user and do not switch CLI or model; after the reset, ${orResume("resume")}`;
    case "billing":
      return `tell the user; once they have raised the cap, ${orResume("resume")}`;
    case "auth":
      return `ask the user to log in (${
        findAdapter(result.backend)?.loginCommand ?? result.backend
      }), then ` +
        orResume("resume");
    default:
      return result.setup?.exit_code && result.session_id === null
        ? `read ${fileOf(result, FILE.setupLog)}, mend --setup and start the task again`
        : orResume("to go on");
  }
}

/** Second opinions side by side, then where each report is and what each needs. */
export function compare(results: readonly RunResult[], waitMs?: number): string {
  const table = formatTable([
    ["MODEL", "OUTCOME", "VERDICT", "FILES", "LINES", "CHECK", "TIME", "COST", "RUN"],
    ...results.map((result) =>
      [
        result.model ?? result.backend,
        result.outcome,
        oneLine(result.verdict ?? "", 60),
        String(changedOf(result)?.length ?? ""),
        linesOf(result),
        checkOf(result),
        elapsedOf(result),
        costOf(result),
        result.id,
      ].map((cell) => cell || "-")
    ),
  ]);
  const running = results.filter(({ outcome }) => outcome === "running");
  const details = results.flatMap((result) => {
    const isPlainSuccess = result.exit_code === 0 && !needsInput(result.verdict);
    return [
      result.ended_at ? `report: ${fileOf(result, FILE.answer)}` : "",
      result.outcome === "running" ? `last action: ${activityOf(result)}` : "",
      oneLine(result.evidence ?? ""),
      result.denials.length > 0 ? `denied: ${someOf(result.denials, 3)}` : "",
      ...result.warnings.map((warning) => `warning: ${warning}`),
      processLine(result),
      isPlainSuccess || result.outcome === "running" ? "" : `next: ${nextStep(result, waitMs)}`,
    ].filter(Boolean).map((line) => `${result.model ?? result.backend}: ${line}`);
  });
  const ids = results.map(({ id }) => id);
  const slice = formatDuration(waitMs || USUAL_WAIT_MS);
  const next = running.length > 0
    ? `they go on, so do not start them again: ${suggestedCommand("wait", ...ids, "--wait", slice)}`
    : results.some(({ worktree }) => worktree?.unapplied)
    ? `compare the reports and patches, then: ${suggestedCommand("apply", "RUN")}`
    : "compare the reports and judge them";
  return printable([table, ...details, `next: ${next}`].join("\n"));
}
