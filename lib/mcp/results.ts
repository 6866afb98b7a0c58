/** Runs as the tools show them: the command line's summary, and what only this caller needs. */
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import type { Manner } from "../reply/advice.ts";
import { findAdapter } from "../registry/clis.ts";
import { describeRuns } from "../replies/runs.ts";
import type { Host } from "../system/host.ts";
import { suggestedCommand } from "../system/self.ts";
import type { Context } from "./tool.ts";
import { toolCall } from "./wording.ts";

export function showRuns(results: RunResult[], context: Context, how: Manner = {}): string {
  const { host, manner } = context;
  const refused = results.filter(({ outcome }) => outcome === "auth").map(({ backend }) => backend);
  return [
    describeRuns(results.map((result) => forThisCaller(result, context)), { ...how, ...manner }),
    ...results.flatMap(moreToRead),
    ...withheldKeys(host, refused),
  ].join("\n");
}

/** A stored result speaks to the command line that began the run, which may be another build's. */
export function forThisCaller(result: RunResult, { manner }: Context): RunResult {
  const { id, outcome, evidence, resume_command: resume } = result;
  return {
    ...result,
    resume_command: resume?.endsWith(` resume ${id}`) ? suggestedCommand("resume", id) : resume,
    // The first line of a timeout's evidence is ours, and names the option.
    evidence: outcome === "timeout" && evidence ? evidence.replace(/.*/, manner.reword) : evidence,
  };
}

function moreToRead({ id, report, verify, setup }: RunResult): string[] {
  return [
    report && !report.is_whole && FILE.answer,
    verify?.exit_code && FILE.verifyLog,
    setup?.exit_code && FILE.setupLog,
  ].flatMap((file) => file ? `to read ${file}: ${toolCall("status", { run: id, file })}` : []);
}

/** For CLIs whose login failed. Some clients start a server with next to no environment. */
export function withheldKeys({ env }: Host, clis: string[]): string[] {
  return [...new Set(clis)].flatMap((cli) => {
    const names = findAdapter(cli)?.keyVariables ?? [];
    if (names.some((name) => env[name]?.trim())) return [];
    const [name = "NAME"] = names;
    return `keys: if ${cli} logs in with a variable such as ${name}, your client has withheld it. ` +
      `Ask the user to add to this server's settings: env_vars = ["${name}"] in codex, or ` +
      `"env": {"${name}": "$${name}"} in gemini.`;
  });
}
