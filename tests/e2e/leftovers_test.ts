/** What a run ends and what it leaves, with real daemons whose sockets are in the sandbox. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";
import { COMMAND, eventually, isAlive, read, readIfThere } from "../support/sandbox.ts";
import { inParallel, test } from "../support/test.ts";

const TOOLS = ["redis-server", "ssh-agent", "tmux", "screen", "prlimit", "unshare"];
const AS_NORMAL_USER = ["--map-user=65534", "--map-group=65534"];
const missing = TOOLS.find((tool) => !findProgram(tool));
const unmet = missing
  ? `needs ${missing}`
  : spawnSync("unshare", [...AS_NORMAL_USER, "true"]).status !== 0 && "needs Linux namespaces";

const REDIS = (name) =>
  `redis-server --daemonize yes --port 0 --save "" --unixsocket "$HOME/${name}.sock" ` +
  `--pidfile "$HOME/${name}.pid"; until [ -s "$HOME/${name}.pid" ]; do sleep 0.05; done`;

/** Runs the body, then ends whatever wrote one of these pid files and is still there. */
async function withDaemons(box, names, body) {
  for (const tool of TOOLS) box.link(tool, findProgram(tool));
  Object.assign(box.env, { TMUX_TMPDIR: box.home, SCREENDIR: join(box.home, "screens") });
  const pidOf = (name) => Number(readIfThere(box.home, `${name}.pid`));
  try {
    await body(pidOf);
  } finally {
    for (const pid of names.map(pidOf)) if (await isAlive(pid)) process.kill(pid, "SIGTERM");
  }
}

const fatesOf = ({ processes }) => processes.map(({ name, fate }) => `${name} ${fate}`).sort();

test(
  "daemons that set their title or cannot be inspected are ended and named",
  () =>
    inParallel(
      ["this user", "a normal user"],
      (box, user) =>
        withDaemons(box, ["redis", "agent", "mine"], async (pidOf) => {
          spawnSync("/bin/sh", ["-c", REDIS("mine")], { env: box.env });
          const start = `${
            REDIS("redis")
          }; eval "$(ssh-agent -s)"; echo $SSH_AGENT_PID > ~/agent.pid
        cat /proc/$SSH_AGENT_PID/environ > ~/agent.environ || true`;
          box.stub("codex", (cli) => (cli.sh(cli.data), cli.succeed()), { data: start });
          const isNormal = user === "a normal user";
          const command = isNormal
            ? [findProgram("unshare"), ...AS_NORMAL_USER, ...COMMAND]
            : COMMAND;
          const result = await box.task("codex", [], 0, { command });
          if (isNormal) {
            assert.equal(read(box.home, "agent.environ"), "");
          }
          assert.deepEqual(fatesOf(result), ["redis-server ended", "ssh-agent ended"]);
          const alive = await Promise.all(["redis", "agent", "mine"].map(pidOf).map(isAlive));
          assert.deepEqual(alive, [false, false, true]);
          assert.match(
            (await box.run(["wait", result.id])).stdout,
            /^processes: +ended .*redis-server/m,
          );
        }),
    ),
  unmet,
);

test("a check's daemon is ended too", (box) =>
  withDaemons(box, ["redis"], async (pidOf) => {
    box.stub("codex");
    const result = await box.task("codex", ["--verify", REDIS("redis")]);
    assert.deepEqual([fatesOf(result), await isAlive(pidOf("redis"))], [
      ["redis-server ended"],
      false,
    ]);
  }), unmet);

test(
  "after SIGKILL, the watchdog ends and names a daemon that no look has seen",
  (box) =>
    withDaemons(box, ["redis"], async (pidOf) => {
      const script = (cli) => (cli.sh(cli.data), cli.signal("working"), cli.hang());
      box.stub("codex", script, { data: REDIS("redis") });
      const { child, id } = box.start(["--backend", "codex", "--task", "x"]);
      await box.until("working");
      const run = await id();
      child.kill("SIGKILL");
      const result = await box.json(["wait", run], 143);
      assert.deepEqual([fatesOf(result), await isAlive(pidOf("redis"))], [
        ["redis-server ended"],
        false,
      ]);
    }),
  unmet,
);

test(
  "tmux and screen are left and named, with all that the user starts in them",
  (box) =>
    withDaemons(box, ["redis", "window", "tmux", "screen"], async (pidOf) => {
      const start = `tmux new -d -s child 'sleep 120'; tmux display -p '#{pid}' > ~/tmux.pid
      screen -dm sh -c 'echo $PPID > ~/screen.pid; exec sleep 120'
      until [ -s ~/screen.pid ]; do sleep 0.05; done`;
      box.stub("codex", async (cli) => {
        cli.sh(cli.data);
        cli.signal("working");
        await cli.until("go");
        cli.succeed();
      }, { data: start });
      const { ended } = box.start(["--backend", "codex", "--task", "x", "--json"]);
      await box.until("working");
      // An odd limit shows that the run has noticed the server.
      await eventually(() => /file locks +\d+[13579] /.test(read(`/proc/${pidOf("tmux")}/limits`)));
      const window = `echo $$ > ~/window.pid; ${REDIS("redis")}; exec sleep 120`;
      spawnSync(findProgram("tmux"), ["new", "-d", "-s", "user", window], { env: box.env });
      await eventually(() => pidOf("redis"));
      box.signal("go");

      const result = JSON.parse((await ended).stdout);
      assert.deepEqual(fatesOf(result), ["screen shared", "tmux: server shared"]);
      for (const name of ["redis", "window", "tmux", "screen"]) {
        assert.ok(await isAlive(pidOf(name)), name);
      }
      assert.match((await box.run(["wait", result.id])).stdout, /^processes: +left .*tmux/m);
    }),
  unmet,
);

test(
  "with busybox's grep and no prlimit, a daemon is still ended",
  async (box) => {
    box.stub("codex", async (cli) => (await cli.daemon(), cli.succeed()));
    const asOnAlpine = `/bin/mount --bind ${findProgram("busybox")} /bin/grep &&
    /bin/mount --bind /dev/null ${findProgram("prlimit")} && exec "$@"`;
    const command = [findProgram("unshare"), "-rm", "/bin/sh", "-c", asOnAlpine, "sh", ...COMMAND];
    const result = await box.task("codex", [], 0, { command });
    assert.deepEqual([fatesOf(result), box.survivors()], [["deno ended"], []]);
  },
  unmet,
  !findProgram("busybox") && "needs busybox",
);

test("a hard limit on file locks does not keep the child from starting", async (box) => {
  box.stub("codex");
  await box.task("codex", [], 0, { command: [findProgram("prlimit"), "--locks=99", ...COMMAND] });
}, unmet);

test("with another namespace's /proc, no pid from it is trusted", async (box) => {
  box.stub("codex");
  const command = [findProgram("unshare"), "-rpf", "/bin/sh", "-c", '"$@"; exit', "sh", ...COMMAND];
  assert.deepEqual(fatesOf(await box.task("codex", [], 0, { command })), [" unknown"]);
}, unmet);
