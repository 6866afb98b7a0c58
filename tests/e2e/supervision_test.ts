import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { COMMAND, eventually, exists, isAlive, read, sleep } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";

const workForEver = async (cli) => {
  cli.init();
  cli.report("VERDICT — so far");
  await cli.daemon();
  cli.signal("working");
  await cli.hang();
};

test("a timeout ends the child and its grandchild, and keeps the verdict", async (box) => {
  box.stub("codex", [workForEver, (cli) => cli.succeed()]);
  const result = await box.task("codex", ["--timeout", "6s"], 124);
  assert.deepEqual([result.outcome, result.verdict], ["timeout", "so far"]);
  assert.deepEqual([box.logged("daemons").length, box.survivors()], [1, []]);
  await box.json(["resume", result.id, "--timeout", "0"]);
});

const DEADLINES = {
  async "retry notices are no progress"(box) {
    box.stub("codex", async (cli) => {
      for (cli.init();; await cli.sleep(100)) {
        cli.emit({ type: "error", message: "Reconnecting... waiting for network" });
      }
    });
    const result = await box.task("codex", ["--idle-timeout", "5s"], 124);
    assert.match(result.evidence, /no progress for 5s[^]*waiting for network/);
    assert.match(read(result.run, "last.md"), /^VERDICT — BLOCKED: timeout/);
  },
  async "steady work outlasts the idle timeout"(box) {
    box.stub("agy", async (cli) => {
      for (let step = 0; step < 40; step++, await cli.sleep(200)) cli.tool("work");
      cli.succeed();
    });
    await box.task("agy", ["--idle-timeout", "6s", "--timeout", "10m"]);
    assert.equal(box.launches[0].flags["--print-timeout"], "600s");
  },
  async "a CLI that stays after its final event is stopped, and its answer stands"(box) {
    box.stub("claude", (cli) => (cli.succeed(), cli.hang()));
    const result = await box.task("claude");
    assert.deepEqual([result.outcome, result.cli_exit_code, box.survivors()], [
      "reported",
      null,
      [],
    ]);
  },
};

test("deadlines tell work from waiting", () =>
  inParallel(Object.keys(DEADLINES), (box, name) => DEADLINES[name](box)));

test("nothing outlives a run, and nothing else is touched", async (box) => {
  const run = box.folder("run");
  const bystander = spawn("/bin/sh", ["-c", "read line", run], {
    env: { HARNESS_SUBAGENT_RUN: run },
  });
  box.stub("grok", async (cli) => {
    await cli.daemon({ holdsPipes: true });
    await cli.daemon({ stubborn: true });
    await cli.daemon({ bare: true });
    await cli.until("go");
    cli.succeed();
  });
  try {
    const { id, ended } = box.start(["--backend", "grok", "--task", "x", "--run", run]);
    // The daemon without a mark can only be found while its parent lives.
    await eventually(async () =>
      box.record(await id()).tree.known.some(({ pid }) => pid === box.logged("daemons")[2]?.pid)
    );
    box.signal("go");
    assert.equal((await ended).code, 0);
    assert.deepEqual([box.logged("daemons").length, box.survivors()], [3, []]);
    assert.ok(await isAlive(bystander.pid));
  } finally {
    bystander.kill();
  }
}, NEEDS.posix);

test("SIGINT, SIGTERM and SIGKILL each leave a cancelled, resumable run and a tidy project", () => {
  const cases = [["SIGINT", 130], ["SIGTERM", 143], ["SIGKILL", 143]];
  return inParallel(cases, async (box, [signal, exitCode]) => {
    box.stub("muse", [workForEver, (cli) => cli.succeed()]);
    const run = box.folder("run");
    const { child, ended } = box.start(["--backend", "muse", "--task", "x", "--run", run]);
    await box.until("working");
    process.kill(-child.pid, signal);
    assert.equal((await ended).code, signal === "SIGKILL" ? null : exitCode);
    await eventually(() => exists(run, "capture-status.txt"));
    const result = await box.json(["wait", run], exitCode);
    assert.deepEqual([result.outcome, result.verdict], ["cancelled", "so far"]);
    assert.deepEqual([box.survivors(), fs.readdirSync(box.project)], [[], []]);
    await box.json(["resume", run]);
  });
}, NEEDS.posix);

test(
  "a child that ignores SIGTERM is killed, and codex's empty folders are removed",
  async (box) => {
    box.write(".aws/config", "mine");
    box.stub("codex", (cli) => {
      cli.ignoreTerm();
      cli.sh("mkdir .git .codex .agents; touch .agents/work");
      cli.signal("working");
      return cli.hang();
    });
    const { id, ended } = box.start(["--backend", "codex", "--task", "x"]);
    await box.until("working");
    assert.match((await box.run(["cancel", await id()])).stdout, /^cancelled/);
    assert.deepEqual([(await ended).code, box.survivors()], [143, []]);
    assert.deepEqual(fs.readdirSync(box.project).sort(), [".agents", ".aws"]);
  },
  NEEDS.posix,
);

test("SIGHUP and closed output do not end a run", async (box) => {
  box.stub("codex", async (cli) => (cli.signal("working"), await cli.until("go"), cli.succeed()));
  const run = box.folder("run");
  const { child, ended, closeOutput } = box.start([
    "--backend",
    "codex",
    "--task",
    "x",
    "--run",
    run,
  ]);
  await box.until("working");
  closeOutput();
  process.kill(-child.pid, "SIGHUP");
  await sleep(500);
  box.signal("go");
  assert.deepEqual([(await ended).code, read(run, "capture-status.txt")], [0, "ok-report\n"]);
}, NEEDS.posix);

test("with an unwritable state directory a plain call works, and the rest is refused", async (box) => {
  box.stub("codex");
  box.write("file", "");
  const env = { HARNESS_SUBAGENT_HOME: join(box.project, "file", "state") };
  const run = box.folder("run");
  await box.task("codex", ["--run", run], 0, { env });
  assert.equal((await box.json(["status", run], 0, { env })).outcome, "reported");
  const task = ["--backend", "codex", "--task", "x"];
  for (
    const args of [task, [...task, "--run", join(box.root, "other"), "--wait", "1m"], [
      "resume",
      run,
    ]]
  ) {
    await box.refused(args, /sandbox.*HARNESS_SUBAGENT_HOME/, { env });
  }
  assert.equal(exists(box.root, "other"), false);
});

const noNamespaces = spawnSync("unshare", ["-rmpf", "true"]).status !== 0 &&
  "needs Linux namespaces";
const inNamespace = (
  flags,
  script,
) => ["/usr/bin/unshare", flags, "/bin/sh", "-c", script, "sh", ...COMMAND];

test("a full disk ends the run with a clear error and whole files", async (box) => {
  box.stub("codex", (cli) => {
    for (cli.init();;) cli.tool("x".repeat(10_000));
  });
  const disk = box.folder("disk");
  const script = `/bin/mount -t tmpfs -o size=1m none "$DISK" && "$@"; code=$?
    /bin/cp -r "$DISK/runs" "$DISK/../kept"; cat "$DISK"/records/*/record.json > "$DISK/../record"; exit $code`;
  const result = await box.task("codex", [], 1, {
    command: inNamespace("-rm", script),
    env: { DISK: disk, HARNESS_SUBAGENT_HOME: disk },
  });
  assert.match(result.evidence, /disk is full/);
  assert.deepEqual(JSON.parse(read(box.root, "kept", result.id, "result.json")), result);
  assert.equal(JSON.parse(read(box.root, "record")).result.outcome, "failed");
  assert.deepEqual(box.survivors(), []);
}, noNamespaces);

test(
  "a live run never reads as lost: not when frozen, nor from another pid namespace",
  async (box) => {
    box.stub("codex", workForEver);
    const { id } = await box.task("codex", ["--wait", "0"], 75);
    await box.until("working");
    const { pid } = box.record(id).supervisor;
    process.kill(pid, "SIGSTOP");
    try {
      const command = inNamespace("-rmpf", '/bin/mount -t proc none /proc; "$@"');
      assert.equal((await box.json(["status", id], 0, { command })).outcome, "running");
    } finally {
      process.kill(pid, "SIGCONT");
    }
  },
  noNamespaces,
);

test("on a read-only state directory, runs can be seen but not changed", async (box) => {
  box.stub("codex");
  const { id } = await box.task("codex");
  const record = box.record(id);
  Object.assign(record, { phase: { is: "preparing" }, history: [] });
  record.result = { ...record.result, outcome: "running", ended_at: null };
  fs.writeFileSync(join(box.state, "records", id, "record.json"), JSON.stringify(record));
  const command = inNamespace("-rm", `/bin/mount -o bind,ro '${box.state}' '${box.state}' && "$@"`);
  assert.equal((await box.json(["wait", id], 1, { command })).outcome, "lost");
  for (const args of [["cancel", id], ["resume", id], ["clean"]]) {
    await box.refused(args, /sandbox.*HARNESS_SUBAGENT_HOME/, { command });
  }
  await box.task("codex", ["--run", box.folder("run")], 0, { command });
}, noNamespaces);

const noScript = !fs.existsSync("/usr/bin/script") || Deno.build.os !== "linux";

test("a terminal gets a live line and an aligned health table", async (box) => {
  box.stub("codex", async (cli) => (cli.tool("npm test"), await cli.sleep(1500), cli.succeed()), {
    replies: { "login status": { code: 1 } },
  });
  const onTerminal = (args) =>
    box.run([], {
      command: [
        "/usr/bin/script",
        "-qec",
        [...COMMAND, ...args].map((word) => `'${word}'`).join(" "),
        "/dev/null",
      ],
    });
  assert.match(
    (await onTerminal(["--backend", "codex", "--task", "x"])).stdout,
    /\r.\[J.*codex .*\ds +shell npm test/,
  );
  assert.match(
    (await onTerminal(["health"])).stdout,
    /CLI +VERSION[^]*codex +1\.2\.3 +not-logged-in +- +log in: codex login/,
  );
}, noScript && "needs util-linux's script");
