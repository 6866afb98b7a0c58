import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { briefFromText } from "../capture/brief.ts";
import { Refusal } from "../errors.ts";
import { checkCli, type Health } from "../health/check.ts";
import type { Adapter } from "../registry/adapter.ts";
import { planRuns } from "../request/plan.ts";
import { realPath, remove } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { oneLine } from "../text/display.ts";
import { MINUTE } from "../text/duration.ts";
import { PRODUCT } from "../version.ts";
import { adaptersNamed } from "./adapters.ts";
import { launch } from "./launch.ts";
import { refuseInsideARun } from "./nesting.ts";

const TRIAL = "This is a health check. Do nothing else but report `VERDICT — ok`.";

export async function health(
  host: Host,
  names: string[],
  { update, live }: { update?: boolean; live?: boolean },
  signal?: AbortSignal,
): Promise<Health[]> {
  const adapters = adaptersNamed(host, names);
  if (live) refuseInsideARun(host);
  return await Promise.all(adapters.map(async (adapter) => {
    const row = await checkCli(adapter, host.env, { update, signal });
    const isWorking = row.state === "installed" && row.login !== "not-logged-in";
    return live && isWorking ? await withTrial(host, adapter, row, signal) : row;
  }));
}

/** One trivial task through the real launch path. It leaves neither files nor a record. */
async function withTrial(
  host: Host,
  adapter: Adapter,
  row: Health,
  signal?: AbortSignal,
): Promise<Health> {
  const scratch = realPath(fs.mkdtempSync(join(tmpdir(), `${PRODUCT}-`)));
  const [project, directory] = [join(scratch, "project"), join(scratch, "run")];
  const withFault = (live: string, fault: string | false): Health => (
    { ...row, live, fix: [row.fix, fault].filter(Boolean).join("; ") || null }
  );
  try {
    fs.mkdirSync(project);
    const options = { backend: row.name, timeout: 4 * MINUTE, "limit-retry": true };
    const planned = await planRuns(host, {
      options,
      title: TRIAL,
      project,
      directory,
      agents: [adapter],
      signal,
    });
    const plans = planned.map((plan) => ({ ...plan, recorded: false }));
    const [result] = await launch(host, { plans, brief: briefFromText(TRIAL) }, undefined, {
      signal,
    });
    const live = result?.outcome ?? "failed";
    const fault = live !== "reported" &&
      `the live task failed: ${oneLine(result?.evidence ?? live)}`;
    return withFault(live, fault);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return withFault("failed", error.message);
  } finally {
    remove(scratch);
  }
}
