/** What to do next. */
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { needsInput } from "../capture/verdict.ts";
import type { Spelling } from "../message.ts";
import { findAdapter } from "../registry/clis.ts";
import { suggestedCommand } from "../system/self.ts";
import { formatDuration, MINUTE } from "../text/duration.ts";
import { PRODUCT } from "../version.ts";
import { localTime } from "./facts.ts";

const USUAL_WAIT_MS = 8 * MINUTE;
/** What sh and cmd.exe exit with when a command does not exist. */
const NOT_FOUND = [127, 9009];

/** How the caller waits and speaks, which the advice keeps to. */
export interface Manner {
  wait?: number;
  any?: boolean;
  spelling?: Spelling;
  /** For a caller without a command line. It gets our own sentences, and never the child's. */
  reword?(sentence: string): string;
}

export function worded(sentence: string, { reword }: Manner): string {
  return reword?.(sentence) ?? sentence;
}

export function waitCommand(ids: string[], { wait, any }: Manner): string {
  const which = any && ids.length > 1 ? ["--any", ...ids] : ids;
  return suggestedCommand("wait", ...which, "--wait", formatDuration(wait || USUAL_WAIT_MS));
}

/**
 * A long way to start this program is spelled out in the last command only. Indented lines are the
 * child's, and stay as they are.
 */
export function withProgramOnce(text: string): string {
  const program = `${suggestedCommand()} `;
  const lines = text.split("\n");
  const hasCommand = (line: string): boolean => !line.startsWith(" ") && line.includes(program);
  const last = lines.findLastIndex(hasCommand);
  return lines.map((line, index) =>
    index < last && hasCommand(line) ? line.replaceAll(program, `${PRODUCT} `) : line
  ).join("\n");
}

export function nextStep(result: RunResult, manner: Manner): string {
  const { id, resume_at: resumeAt, resumed_as: resumedAs } = result;
  const wait = waitCommand([id], manner);
  if (resumedAs) return `it was resumed as ${resumedAs}: ${waitCommand([resumedAs], manner)}`;
  if (result.unwatched) {
    const when = resumeAt ? `, so it will not resume at ${localTime(resumeAt)} by itself` : "";
    return `nothing is watching it${when}; take it up with: ${wait}`;
  }
  if (result.outcome === "running") return `it goes on, so do not start it again: ${wait}`;
  if (result.outcome !== "waiting") return afterEnding(result);
  return "stop polling and tell the user that it resumes by itself at " +
    `${localTime(resumeAt ?? "")}; after that: ${wait}`;
}

function afterEnding(result: RunResult): string {
  const { resume_command: resume, setup, verify, worktree } = result;
  const orResume = (lead: string, options = ""): string =>
    resume ? `${lead}: ${resume}${options}` : "start the task again; this run has no session";
  switch (result.outcome) {
    case "reported":
      if (needsInput(result.verdict)) return orResume("answer it", ' --task "YOUR ANSWER"');
      if (result.exit_code === 0) return "judge the report; captured does not mean correct";
      if (worktree && NOT_FOUND.includes(verify?.exit_code ?? 0)) {
        return "the worktree lacks a command that the check needs: start again with --setup CMD " +
          "to install it";
      }
      return `${FILE.verifyLog} beside the report has the check's output; ` +
        orResume("to send the failure back");
    case "no-verdict":
      return `read what it said, or ${orResume("ask for a verdict")}`;
    case "usage-limit":
      return `tell the user and do not switch CLI or model; after the reset, ${orResume("resume")}`;
    case "billing":
      return `tell the user; once they have raised the cap, ${orResume("resume")}`;
    case "auth": {
      const login = findAdapter(result.backend)?.loginCommand ?? "with the agent's own CLI";
      return `ask the user to log in (${login}), then ${orResume("resume")}`;
    }
    default:
      return setup?.exit_code && result.session_id === null
        ? `read ${FILE.setupLog} beside the report, mend --setup and start the task again`
        : orResume("to go on");
  }
}

export function describeTelling(isDelivered: boolean, result: RunResult, manner: Manner): string {
  const fate = isDelivered ? "delivered" : "queued: it goes with the next turn";
  const ahead = result.ended_at === null
    ? nextStep(result, manner)
    : `it has ended since: ${waitCommand([result.id], manner)}`;
  return `${fate}\nnext: ${worded(ahead, manner)}`;
}
