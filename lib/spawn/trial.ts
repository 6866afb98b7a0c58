/** One trivial task through the real launch path, for `health --live`. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunResult } from "../capture/result.ts";
import type { CliName } from "../registry/model.ts";
import { statePath } from "../store/home.ts";
import { forgetSession } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import { MINUTE } from "../text/duration.ts";
import { briefFromText } from "./brief.ts";
import { createRuns } from "./create.ts";
import { planRuns } from "./plan.ts";
import { Run } from "./run.ts";
import { cancelOnSignals, supervise } from "./supervisor.ts";

const TASK = "This is a health check. Do nothing else but report `VERDICT — ok`.";

/** Leaves neither files nor a record. */
export async function runTrial(backend: CliName): Promise<RunResult | undefined> {
  const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "harness-subagent-")));
  const [project, directory] = [join(scratch, "project"), join(scratch, "run")];
  try {
    fs.mkdirSync(project);
    const limits = { timeoutMs: 4 * MINUTE, limitRetry: true };
    const plans = await planRuns({ backend, project, directory, ...limits });
    const [created] = await createRuns(plans, briefFromText(TASK));
    if (!created) return undefined;
    const run = new Run(created.record);
    cancelOnSignals([run]);
    await supervise(run, TASK, created.lifeline);
    if (run.record.stored) {
      remove(statePath("records", run.plan.id));
      if (run.result.session_id !== null) forgetSession(backend, run.result.session_id);
    }
    return run.result;
  } finally {
    remove(scratch);
  }
}
