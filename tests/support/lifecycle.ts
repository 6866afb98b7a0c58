/** For tests that cut a run short. */
import process from "node:process";
import { listProcesses } from "../../lib/system/process-table.ts";
import { eventually } from "./sandbox.ts";

/** Everything that works with this sandbox's state directory. */
async function pidsIn(box) {
  const rows = await listProcesses(`HARNESS_SUBAGENT_HOME=${box.state}`);
  return rows.filter(({ marked }) => marked).map(({ pid }) => pid);
}

function signalAll(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}

/** As a power cut or a shutdown would: all at once, the watchdog too. */
export async function endEverything(box, signal = "SIGKILL") {
  const pids = await pidsIn(box);
  if (signal === "SIGKILL") signalAll(pids, "SIGSTOP");
  signalAll(pids, signal);
  await eventually(async () => (await pidsIn(box)).length === 0);
}

export function untilPhase(box, id, phase) {
  return eventually(() => box.record(id).phase.is === phase);
}
