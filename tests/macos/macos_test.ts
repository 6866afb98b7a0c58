/** Needs the simulation that `deno task test:macos` sets up. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";
import { COMMAND, eventually, isAlive, read, readIfThere } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const fatesOf = ({ processes }) => processes.map(({ name, fate }) => `${name} ${fate}`).sort();

test("with Apple's ps, a daemon is ended by name and a shared tmux is left", async (box) => {
  box.link("tmux", findProgram("tmux"));
  box.env.TMUX_TMPDIR = box.home;
  box.stub("codex", async (cli) => {
    cli.sh("tmux new -d 'sleep 120'; tmux display -p '#{pid}' > ~/tmux.pid");
    await cli.daemon();
    cli.succeed();
  });
  const result = await box.task("codex");
  const tmux = Number(read(box.home, "tmux.pid"));
  const wasLeft = await isAlive(tmux);
  if (wasLeft) process.kill(tmux, "SIGTERM");
  assert.deepEqual([fatesOf(result), wasLeft], [["deno ended", "tmux shared"], true]);
});

test("where ps cannot start, the child's group is ended and the rest is unknown", async (box) => {
  box.stub("codex", (cli) => {
    cli.sh("sleep 120 > /dev/null 2>&1 & echo $! > ~/job.pid");
    cli.succeed();
  });
  const withoutPs = '/bin/mount --bind /dev/null /bin/ps && exec "$@"';
  const command = ["/usr/bin/unshare", "-m", "/bin/sh", "-c", withoutPs, "sh", ...COMMAND];
  const result = await box.task("codex", [], 0, { command });
  assert.equal(await isAlive(Number(read(box.home, "job.pid"))), false);
  assert.deepEqual(result.processes, [{ pid: box.launches[0].pid, name: "", fate: "unknown" }]);
  assert.match(result.warnings.join(), /processes could not be listed/);
});

test("idle sleep is held off while a child or a check runs, and no longer", async (box) => {
  box.stub("codex", async (cli) => (await cli.until("go"), cli.succeed()));
  const check = "until [ -e ~/checked ]; do sleep 0.05; done";
  const { child, ended } = box.start(["--backend", "codex", "--task", "x", "--verify", check]);
  const holders = () =>
    spawnSync("/bin/ps", ["-o", "pid=,args=", "--ppid", String(child.pid)]).stdout.toString()
      .match(new RegExp(`\\d+(?= .*caffeinate -i -w ${child.pid}$)`, "gm")) ?? [];
  const inTurn = await eventually(() => holders()[0]);
  box.signal("go");
  const inCheck = await eventually(() =>
    holders().length === 1 && holders().find((pid) => pid !== inTurn)
  );
  Deno.writeTextFileSync(join(box.home, "checked"), "");
  assert.equal((await ended).code, 0);
  await eventually(async () => !await isAlive(Number(inCheck)));
});

test("node_modules is cloned into a worktree", async (box) => {
  box.repository({ ".gitignore": "node_modules\n" });
  box.write("node_modules/left-pad/index.js", "// pad");
  box.stub("codex");
  await box.task("codex", ["--worktree", "--verify", "grep pad node_modules/left-pad/index.js"]);
  const clones = readIfThere(process.env.HARNESS_SUBAGENT_TEST_CLONES);
  assert.ok(clones.includes(`-c -R -P -p ${join(box.project, "node_modules")} `), clones);
});
