/** The phases that deal with the files that the child works on. */
import { FILE } from "../../capture/run-directory.ts";
import { EXIT } from "../../errors.ts";
import type { Fact } from "../../store/steps.ts";
import { WorkConflict } from "../../work/index.ts";
import { prepareEnvironment } from "../environment.ts";
import { unsavedSteps } from "../next.ts";
import type { Run } from "../run.ts";

/** Freed when the disk fills up, so that there is room to say so. */
const RESERVE_BYTES = 64 * 1024;

export async function prepare(run: Run): Promise<Fact[]> {
  run.directory.write(FILE.reserve, new Uint8Array(RESERVE_BYTES));
  try {
    const place = await run.workspace.prepare();
    place.warnings.forEach(run.warn);
    await prepareEnvironment(run, place);
    return [{ is: "prepared", place }];
  } catch (error) {
    if (!(error instanceof WorkConflict)) throw error;
    return [{ is: "stop", outcome: "skipped", exitCode: EXIT.failed, reason: error.message }];
  }
}

/** Keeps what a turn did, and sets aside what a check did. */
export async function saveWork(run: Run): Promise<Fact[]> {
  const unsaved = unsavedSteps(run.record).map(({ is }) => is);
  try {
    const checked = unsaved.includes("check") ? await run.workspace.finishCheck(run.warn) : null;
    const work = unsaved.includes("turn") ? await run.workspace.saveWork(run.warn) : checked;
    if (!work) return [{ is: "saved", work }];
    const commits = work.commits.map((commit) => run.redact(commit));
    const lostCommits = work.lostCommits
      .map((commit) => ({ ...commit, subject: run.redact(commit.subject) }));
    return [{ is: "saved", work: { ...work, commits, lostCommits } }];
  } catch (error) {
    return [run.failure(error), { is: "saved", work: null }];
  }
}
