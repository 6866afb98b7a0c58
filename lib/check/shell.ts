/** How the user's command is run, and which of its failures are the shell's own. */
import { findProgram, windowsTool } from "../system/find-program.ts";
import type { Command } from "../system/launch.ts";
import { type Environment, isWindows, SYSTEM_ENVIRONMENT } from "../system/platform.ts";
import { pipelinesOf } from "./shell-line.ts";

export type ShellFault = "could-not-start" | "closed-pipe";

/** 128 plus SIGPIPE. */
const CLOSED_PIPE = 141;
/** Not executable, not found, and not found by cmd.exe. */
const NOT_STARTED = [126, 127, 9009];
/** The shell's own last words, where it exits with a code that any program could give. */
const SHELL_COMPLAINT = new RegExp(
  [
    /^\S*\b(ba)?sh: (-c: line \d+|(line )?\d+: Syntax error)/,
    /^\S*\b(ba)?sh: (line \d+: )?(cd: )?[^:]+: No such file or directory$/,
    /^operable program or batch file\.$/,
  ].map(({ source }) => source).join("|"),
);

const KEYWORDS = /^\s*((then|else|do|if|elif|while|until|!)\s+)*/;
const ENDS_IN_SEARCH = /\|&?\s*(e?grep|fgrep|rg)\b[^|]*$/;
const HAS_COMPOUND_STAGE = /(^|\|)\s*(for|while|until|if|case|done|fi|esac)\b|<<(?!<)/;
/** `&& exit 1` or `&& { echo found; false; }` */
const THEN_FAILS = /^\s*&&\s*([{(][^|})]*|[^;|\n]*&&\s*)?\b(exit +[1-9]|false\b)/;

/** `env` may lead into a copy, where the child can put a `bash`; `ownEnv` is the user's. */
export function shellCommand(
  line: string,
  cwd: string,
  env: Environment,
  ownEnv: Environment,
): Command {
  if (isWindows) {
    // The command is the user's own, and `check.cmd` in the project is what they would mean.
    const { NoDefaultCurrentDirectoryInExePath: _, ...rest } = env;
    const args = ["/d", "/s", "/c", `"${line}"`];
    return { program: windowsTool("cmd.exe"), args, verbatim: true, cwd, env: rest };
  }
  const bash = findProgram("bash", ownEnv) ?? findProgram("bash", SYSTEM_ENVIRONMENT);
  const guarded = bash && withPlainConditions(line);
  return bash && guarded
    ? { program: bash, args: ["--norc", "-o", "pipefail", "-c", guarded], cwd, env }
    : { program: bash ?? "/bin/sh", args: ["-c", line], cwd, env };
}

/**
 * In `! cmd | grep -q x`, a match ends `cmd` by a closed pipe, `pipefail` makes that a failure, and
 * the `!` makes it a pass. So a pipeline whose failure means "all is well" runs without `pipefail`,
 * in a subshell as its stages do anyway. `undefined` if such a pipeline's end cannot be found.
 */
export function withPlainConditions(line: string): string | undefined {
  const insertions: [number, string][] = [];
  for (const { start, end, outline } of pipelinesOf(line)) {
    const keywords = KEYWORDS.exec(outline)?.[0] ?? "";
    const isCondition = /\b(if|elif|while|until)\b/.test(keywords);
    const isTested = isCondition || THEN_FAILS.test(line.slice(end));
    const isNegated = keywords.includes("!") && !isCondition;
    const stages = outline.slice(keywords.length);
    if (isNegated && HAS_COMPOUND_STAGE.test(stages)) return undefined;
    if (!(isNegated && stages.includes("|")) && !(isTested && ENDS_IN_SEARCH.test(stages))) {
      continue;
    }
    if (HAS_COMPOUND_STAGE.test(stages)) return undefined;
    insertions.push([start + keywords.length, "( set +o pipefail; "], [end, " )"]);
  }
  return insertions.sort(([a], [b]) => b - a)
    .reduce((text, [at, inserted]) => text.slice(0, at) + inserted + text.slice(at), line);
}

export function shellFaultOf(
  line: string,
  exitCode: number | null,
  output: string,
): ShellFault | undefined {
  if (!exitCode) return undefined;
  if (exitCode === CLOSED_PIPE && pipelinesOf(line).some(({ outline }) => outline.includes("|"))) {
    return "closed-pipe";
  }
  const lastLine = output.trimEnd().split("\n").at(-1) ?? "";
  return NOT_STARTED.includes(exitCode) || SHELL_COMPLAINT.test(lastLine)
    ? "could-not-start"
    : undefined;
}
