/** For tests of runs that rest, change hands or queue. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { wallClock } from "../../lib/system/clock.ts";
import { endEverything, untilPhase } from "./lifecycle.ts";
import { COMMAND, read } from "./sandbox.ts";

export const LIMIT = "You've hit your usage limit. Try again in 5 hours.";

export const hostOf = (box, changes = {}) => (
  { env: box.env, cwd: box.project, home: box.state, clock: wallClock, ...changes }
);

export const recordFile = (box, id, name = "record.json") => join(box.state, "records", id, name);

/** A run of codex that waits for a limit. Its next turn succeeds. */
export async function waitingRun(box, args = [], options = {}) {
  box.stub("codex", [(cli) => (cli.init(), cli.fail(cli.data)), (cli) => cli.succeed()], {
    data: LIMIT,
  });
  const { id } = await box.task("codex", ["--wait", "0", ...args], 75, options);
  await untilPhase(box, id, "waiting");
  return id;
}

/** Cuts the power, and keeps it off until the run's limit has been over for `lateMs`. */
export async function rebootPastReset(box, id, lateMs = 0) {
  await endEverything(box);
  const [file, { until }] = [recordFile(box, id), box.record(id).phase];
  fs.writeFileSync(file, read(file).replaceAll(String(until), String(Date.now() - lateMs)));
}

/**
 * Makes the run's holder look as it does from another machine: its term names that machine, and
 * the pipe that it holds is not the one that we open.
 */
export function moveToAnotherMachine(box, id) {
  const term = recordFile(box, id, `term-${box.record(id).supervisor.term}`);
  const holder = JSON.parse(read(term));
  const location = { ...holder.location, machine: "another", boot: "its own" };
  fs.writeFileSync(term, JSON.stringify({ ...holder, location }));
  const lifeline = recordFile(box, id, "lifeline");
  fs.renameSync(lifeline, `${lifeline}-elsewhere`);
  spawnSync("mkfifo", [lifeline]);
  const silenceFor = (ms) => fs.utimesSync(term, new Date(), new Date(Date.now() - ms));
  return { silenceFor };
}

export const NEEDS_NAMESPACES =
  spawnSync("unshare", ["-rpf", "--mount-proc", "true"]).status !== 0 &&
  "needs Linux namespaces";

/** The product in a process namespace of its own, which ends with it. `init` names process 1. */
export const inNamespace = (init = "sh") => [
  ...["/usr/bin/unshare", "-rpf", "--mount-proc", "--kill-child", "/bin/bash", "-c"],
  `exec -a ${init} /bin/bash -c '"$@"; exit' bash "$@"`,
  ...["bash", ...COMMAND],
];
