/** Checks a scratch copy outside any run, as `apply --verify` does. */
import fs from "node:fs";
import { join, relative } from "node:path";
import { withCheckLock } from "../../check/check-lock.ts";
import { prepareCopy } from "../../check/copy-environment.ts";
import { type Copy, sideFolderOf } from "../../check/copy.ts";
import { CheckOutput } from "../../check/output.ts";
import { refuseProjectPath } from "../../check/own-path.ts";
import { shellCommand } from "../../check/shell.ts";
import { findUnreachable } from "../../check/unreachable.ts";
import type { Limits } from "../../spawn/deadlines.ts";
import { type Sink, superviseProcess } from "../../spawn/supervise-process.ts";
import { homeOf } from "../../store/home.ts";
import { PRIVATE } from "../../system/files.ts";
import type { Host } from "../../system/host.ts";
import { ProcessTree } from "../../system/process-tree.ts";
import { runSecrets } from "../../system/run-secrets.ts";
import { someOf } from "../../text/display.ts";
import { formatDuration, HOUR, MINUTE } from "../../text/duration.ts";
import { redact } from "../../text/secrets.ts";
import { insideRun, stillLeadOut } from "../environment.ts";
import { startWatchdog } from "../supervisor/watchdog.ts";

const LIMITS: Limits = { timeoutMs: 4 * HOUR, idleTimeoutMs: 30 * MINUTE };

export interface CopyCheck {
  host: Host;
  command: string;
  /** The folder in the project where the command belongs. */
  project: string;
  copy: Copy;
  /** A file for the whole output. */
  log?: string;
  signal?: AbortSignal;
  limits?: Limits;
  /** Told whose check it waits for. */
  onWait?(holder: string): void;
}

export interface CopyChecked {
  /** `null` if it ran out of time. */
  exitCode: number | null;
  /** What the output says of a failure, masked. */
  failure: string;
  /** What led the check to the user's files and not the copy's. */
  warning?: string;
}

/** Rejects with the signal's reason once that has ended the check and all that it started. */
export function checkInCopy(check: CopyCheck): Promise<CopyChecked> {
  const { host, command, project, signal, onWait } = check;
  refuseProjectPath("verify", command, project, host.env);
  const contender = { home: homeOf(host), project, name: "an apply", signal, onWait };
  return withCheckLock(contender, () => runCheck(check));
}

async function runCheck(check: CopyCheck): Promise<CopyChecked> {
  const { host, command, project, copy, limits = LIMITS } = check;
  const signal = check.signal ?? new AbortController().signal;
  const cwd = join(copy.to, relative(copy.from, project));
  const left = await prepareCopy({ copy, folder: project, commands: [command], env: host.env });
  const secrets = runSecrets({ env: host.env, project, commands: [command] });
  const output = CheckOutput.inFolder(cwd, (text) => redact(text, secrets));
  let progress = 0;
  const sink: Sink = {
    descriptor: fs.openSync(check.log ?? join(sideFolderOf(copy), "check.log"), "w", PRIVATE),
    read(chunk) {
      output.append(chunk);
      progress++;
    },
  };
  const [tree, watchdog] = [new ProcessTree(), startWatchdog(host, undefined)];
  const tellWatchdog = (): Promise<void> => watchdog.tell({ checkTree: tree.identity });
  await tellWatchdog();
  const { code, error, expired } = await superviseProcess({
    command: shellCommand(command, cwd, insideRun(host.env, copy.to, cwd, copy), host.env),
    limits,
    stdout: sink,
    stderr: sink,
    secrets,
    tree,
    signal,
    look: () => ({ progress }),
    onTreeChange: tellWatchdog,
  }).finally(() => watchdog.dismiss());
  signal.throwIfAborted();
  if (error !== undefined) throw error;
  if (code === 0) return { exitCode: 0, failure: "", warning: stillLeadOut(left) };
  const lacking = findUnreachable(copy, command, cwd);
  const failure = [
    output.describeFailure(),
    expired &&
    `no ${expired === "timeoutMs" ? "end" : "output"} in ${formatDuration(limits[expired])}`,
    lacking.length > 0 && `the copy lacks what lies outside the repository: ${someOf(lacking, 8)}`,
  ];
  return { exitCode: code, failure: failure.filter(Boolean).join("\n") };
}
