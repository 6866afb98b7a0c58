/** The second check: does the work also pass with the tests as they were? It is only evidence. */
import { join, relative } from "node:path";
import { FILE } from "../../capture/run-directory.ts";
import { type ChangedTests, findChangedTests } from "../../check/changed-tests.ts";
import { prepareCopy } from "../../check/copy-environment.ts";
import { projectPathIn } from "../../check/own-path.ts";
import { messageOf } from "../../errors.ts";
import type { OriginalTests } from "../../store/command-step.ts";
import { writeAtomically } from "../../system/files.ts";
import { withForwardSlashes } from "../../system/platform.ts";
import { MINUTE } from "../../text/duration.ts";
import { gitRootAbove } from "../../work/index.ts";
import { checkFolderOf, copyOf, insideRun } from "../environment.ts";
import { remainingMs } from "../next.ts";
import type { Run } from "../run.ts";
import { runUserProcess, type UserFinish } from "./user-process.ts";

/** An old test may hang on new code. A scratch copy has built nothing yet, so it needs longer. */
const PATIENCE_FACTOR = 10;
const LEAST_PATIENCE_MS = 10 * MINUTE;

const AS_CHECKED: ChangedTests = { paths: [], whole: [], parts: new Map() };

/** `undefined` if there is nothing to check a second time. */
export async function findTestsToRestore(run: Run): Promise<ChangedTests | undefined> {
  const { workspace, plan } = run;
  try {
    const tests = await findChangedTests({
      command: plan.verify ?? "",
      ...placeOfCheck(run),
      changes: await workspace.changes(),
      originalOf: (path) => workspace.originalOf(path),
    });
    return tests.paths.length > 0 ? tests : undefined;
  } catch (error) {
    run.warn(`whether the child changed any tests is unknown: ${messageOf(error)}`);
    return undefined;
  }
}

export async function checkOriginalTests(
  run: Run,
  tests: ChangedTests,
  firstTookMs: number,
): Promise<OriginalTests> {
  const { paths } = tests;
  const unknown = (detail: string): OriginalTests => ({ paths, exitCode: null, detail });
  if (projectPathIn(run.plan.verify ?? "", run.plan.project, run.host.env)) {
    return unknown("the check names the project's own path, so it cannot run in a scratch copy");
  }
  const leftMs = (remainingMs(run.record) || Infinity) - firstTookMs;
  const patienceMs = Math.max(PATIENCE_FACTOR * firstTookMs, LEAST_PATIENCE_MS);
  const deadline = performance.now() + Math.min(leftMs, patienceMs);
  try {
    const { exitCode, failure } = await checkScratchCopy(run, tests, deadline);
    if (exitCode === 0) return { paths, exitCode, detail: "" };
    if (exitCode === null) return unknown("the check with the original tests was stopped");
    // The copy itself may be at fault, by lacking an ignored file or a service.
    const control = await checkScratchCopy(run, AS_CHECKED, deadline);
    if (control.exitCode === 0) return { paths, exitCode, detail: failure };
    return unknown(
      `a scratch copy does not pass even with the child's tests\n${control.failure}`.trim(),
    );
  } catch (error) {
    return unknown(run.redact(`a scratch copy could not be made: ${messageOf(error)}`));
  }
}

function checkScratchCopy(run: Run, tests: ChangedTests, deadline: number): Promise<UserFinish> {
  const { root: from, folder } = placeOfCheck(run);
  const [line, directory] = [run.plan.verify ?? "", run.directory.path];
  // It is a copy of where the check passed, with what the setup and the child installed there.
  const checked = insideRun(run.host.env, directory, join(from, folder), copyOf(run.record));
  return run.workspace.withCopy(tests.whole, async ({ root: to }) => {
    for (const [path, text] of tests.parts) writeAtomically(join(to, path), text);
    const [copy, cwd] = [{ from, to }, join(to, folder)];
    await prepareCopy({ copy, folder: join(from, folder), commands: [line], env: checked });
    const isControl = tests === AS_CHECKED;
    return await runUserProcess(run, {
      line,
      cwd,
      env: insideRun(checked, directory, cwd, copy),
      log: isControl ? FILE.scratchCopyLog : FILE.originalTestsLog,
      label: `check with the ${isControl ? "child's" : "original"} tests`,
      isOverdue: () => performance.now() > deadline,
    });
  });
}

/** The root of the files that are checked, and the check's folder as a path from there. */
function placeOfCheck({ record, plan: { project } }: Run): { root: string; folder: string } {
  const root = copyOf(record)?.to ?? gitRootAbove(project) ?? project;
  return { root, folder: withForwardSlashes(relative(root, checkFolderOf(record))) };
}
