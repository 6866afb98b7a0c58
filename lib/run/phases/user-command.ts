/** `--setup` and `--verify`: the user's own commands, run where the child works. */
import fs from "node:fs";
import { FILE } from "../../capture/run-directory.ts";
import { withCheckLock } from "../../check/check-lock.ts";
import { repairCopy } from "../../check/copy-environment.ts";
import {
  markPackages,
  packageChangesInCopy,
  packageChangesInPlace,
} from "../../check/python/packages.ts";
import { findUnreachable } from "../../check/unreachable.ts";
import { orUndefined } from "../../errors.ts";
import { homeOf } from "../../store/home.ts";
import { type Fact, lastStep, stepsOf } from "../../store/steps.ts";
import { gitRootAbove } from "../../work/index.ts";
import { checkFolderOf, copyOf, insideRun } from "../environment.ts";
import { checkOriginalTests, findTestsToRestore } from "../check/original-tests.ts";
import { publishResult } from "../run-files.ts";
import type { Run } from "../run.ts";
import { runUserProcess, type UserFinish } from "../check/user-process.ts";
import { cwdOf } from "./process.ts";

export async function runSetup(run: Run): Promise<Fact[]> {
  const line = run.plan.setup ?? "";
  const { exitCode, failure, workedMs, stop } = await runAsPhase(run, "setup", line, cwdOf(run));
  const ran: Fact = { is: "setup", command: run.redact(line), exitCode, failure, workedMs };
  if (stop) return [ran, { is: "stop", ...stop }];
  if (exitCode !== 0) return [ran];
  const copy = copyOf(run.record);
  if (copy) markPackages(copy, cwdOf(run), { anew: true });
  return await run.workspace.finishSetup().then(() => [ran], (error) => [ran, run.failure(error)]);
}

/** The wait for another run's check is no process of this run, so it uses none of its time. */
export async function runCheck(run: Run): Promise<Fact[]> {
  const { id, project, verify } = run.plan;
  const onWait = (waitsFor: string): void => {
    run.note({
      command: { is: "check", shown: run.redact(verify ?? ""), waitsFor },
      activity: { action: `waiting for the check of ${waitsFor}`, at: run.host.clock.now() },
    });
    orUndefined(() => publishResult(run));
    run.checkpointSoon();
  };
  const contender = { home: homeOf(run.host), project, name: id, signal: run.stopSignal, onWait };
  try {
    return await withCheckLock(contender, () => check(run, verify ?? ""));
  } catch (error) {
    if (run.stop && error === run.stop) return [{ is: "stop", ...run.stop }];
    throw error;
  }
}

async function check(run: Run, line: string): Promise<Fact[]> {
  const [copy, cwd] = [copyOf(run.record), checkFolderOf(run.record)];
  if (!fs.existsSync(cwd)) throw new Error(`the check cannot start: its folder ${cwd} is gone`);
  if (copy) await repairCopy(copy, run.host.env);
  const outsideWork = [...await run.workspace.beforeCheck(), ...packageChanges(run, cwd)];
  // Before the check, which may rewrite the files that this reads.
  const tests = await findTestsToRestore(run);
  const { stop, ...first } = await runAsPhase(run, "check", line, cwd);
  const hasPassed = first.exitCode === 0;
  // A check that mends a file before it tests it has passed on something that is not the work.
  const rewritten = hasPassed ? await run.workspace.rewrittenByCheck() : [];
  outsideWork.push(...rewritten.map((path) => `${path} (as the check rewrote it)`));
  const ran: Fact = {
    is: "check",
    command: run.redact(line),
    ...first,
    snapshot: stepsOf(run.record, "saved").findLast(({ work }) => work)?.work?.fingerprint,
    originalTests: hasPassed && tests
      ? await checkOriginalTests(run, tests, first.workedMs)
      : undefined,
    outsideWork: hasPassed ? outsideWork : undefined,
    unreachable: copy && first.exitCode ? findUnreachable(copy, line, cwd) : undefined,
  };
  return stop ? [ran, { is: "stop", ...stop }] : [ran];
}

function packageChanges({ record, plan, host }: Run, cwd: string): string[] {
  const copy = copyOf(record);
  if (copy) return packageChangesInCopy(copy, cwd);
  const since = lastStep(record, "prepared")?.at ?? plan.startedAt;
  return packageChangesInPlace(gitRootAbove(cwd) ?? cwd, cwd, host.env, since);
}

async function runAsPhase(
  run: Run,
  is: "setup" | "check",
  line: string,
  cwd: string,
): Promise<UserFinish> {
  run.note({ command: { is, shown: run.redact(line) } });
  publishResult(run);
  await run.checkpoint();
  const env = insideRun(run.host.env, run.directory.path, cwd, copyOf(run.record));
  const log = is === "setup" ? FILE.setupLog : FILE.verifyLog;
  return await runUserProcess(run, { line, cwd, env, log, label: is });
}
