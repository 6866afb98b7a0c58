/** How calls and the server end, and what outlives them. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { connect, idIn, serverTest } from "../support/mcp-client.ts";
import { COMMAND, eventually, exists, read, ROOT, sleep } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";
import { findProgram } from "../../lib/system/find-program.ts";

const waitsForGo = async (cli) => {
  cli.init();
  cli.tool("npm test");
  cli.signal("working");
  await cli.until("go");
  cli.succeed();
};

/** Each interrupts a call, and then expects the server to be gone once its input closes. */
const ENDINGS = {
  "a cancelled call": async (mcp, call) => {
    await call.cancel();
    await mcp.call("status");
  },
  "a closed stdin": () => {},
  "SIGTERM": (mcp) => mcp.child.kill("SIGTERM"),
};

// One server at a time: on Windows, each open pipe takes one of Deno's few blocking threads, and
// with none left, a write to a server waits for ever.
for (const ending of [...Object.keys(ENDINGS), "SIGKILL"]) {
  test(`a run outlives its server after ${ending}`, async (box) => {
    box.stub("codex", waitsForGo);
    const mcp = await connect(box);
    const call = mcp.start("spawn", { project: box.project, backend: "codex", task: "Fix it" });
    await box.until("working");
    await (ENDINGS[ending] ?? (() => mcp.child.kill(ending)))(mcp, call);
    if (ending.startsWith("SIG")) await mcp.child.status;
    const closed = await mcp.close();
    if (!ending.startsWith("SIG")) assert.deepEqual(closed, { code: 0, stderr: "" });
    box.signal("go");
    assert.equal((await box.json(["wait", "last"])).outcome, "reported");
    assert.equal(box.launches.length, 1);
  });
}

test(
  "an apply that has begun ends whole, however its call ends",
  () =>
    inParallel(Object.keys(ENDINGS), async (box, ending) => {
      box.repository({ "a.txt": "one\n" });
      box.stub("codex", (cli) => (cli.write("a.txt", "two\n"), cli.write("b", ""), cli.succeed()));
      const { id } = await box.task("codex", ["--worktree"]);
      const [git, signs] = [join(box.bin, "git"), join(box.stubs, "sign")];
      fs.rmSync(git);
      const held = `touch '${signs}-held'; until [ -e '${signs}-go' ]; do sleep 0.05; done`;
      fs.writeFileSync(git, `#!/bin/sh\n${held}\nexec ${findProgram("git")} "$@"\n`, {
        mode: 0o755,
      });

      const mcp = await connect(box);
      const call = mcp.start("apply", { run: id });
      await box.until("held");
      await ENDINGS[ending](mcp, call);
      const closing = mcp.close();
      await sleep(500);
      box.signal("go");
      assert.equal((await closing).code, 0);
      assert.deepEqual([read(box.project, "a.txt"), exists(box.project, "b")], ["two\n", true]);
    }),
  NEEDS.git,
  NEEDS.posix,
);

serverTest("slow calls send progress and answer within 50 seconds", async (box, mcp) => {
  box.stub("codex", waitsForGo);
  box.stub("claude", undefined, { replies: { update: { hangs: true } } });
  const begun = Date.now();
  const [running, updating] = await Promise.all([
    mcp.spawn({ backend: "codex", wait: "8m" }, { meta: { progressToken: "mine" } }),
    mcp.call("health", { clis: ["claude"], update: true }),
  ]);
  assert.ok(Date.now() - begun < 50_000);
  assert.match(updating, /^health has not finished yet.*\nnext: call health again/);
  const progress = mcp.received().filter(({ method }) => method).map(({ params }) => params);
  assert.ok(progress.length > 3 && progress.every(({ progressToken }) => progressToken === "mine"));
  assert.match(progress.at(-1).message, /^codex \d+s: .*npm test/);

  box.signal("go");
  assert.match(await mcp.follow(running, "next:"), new RegExp(`^reported .*${idIn(running)}`));
  await mcp.close();
  await eventually(() => box.survivors().length === 0);
});

test("a child is refused, also where its CLI starts the server with no environment", async (box) => {
  const client = new URL("../support/mcp-client.ts", import.meta.url).href;
  box.stub("claude");
  box.stub("codex", async (cli) => {
    const { bare, command, script } = cli.data;
    const asked = new Deno.Command(Deno.execPath(), {
      args: ["eval", "--no-check", "--config", cli.data.config, script],
      env: { HARNESS_SUBAGENT_TEST_COMMAND: JSON.stringify(command), BARE: JSON.stringify(bare) },
    });
    const { stdout, stderr } = await asked.output();
    cli.succeed(`VERDICT — done\n\n${new TextDecoder().decode(stdout.length ? stdout : stderr)}`);
  }, {
    data: {
      command: COMMAND,
      config: join(ROOT, "deno.json"),
      bare: { env: box.env, root: box.root, project: box.project },
      script: `import { connect } from "${client}";
        const mcp = await connect(JSON.parse(Deno.env.get("BARE")));
        console.log(await mcp.spawn({ backend: "claude" }, { fails: true }));
        console.log(await mcp.fails("apply", { run: "last" }));
        console.log(await mcp.call("status", { all: true }));
        await mcp.close();`,
    },
  });
  const { report } = await box.task("codex");
  assert.match(report.text, /^(this server runs inside a run, so you are the worker.*\n){2}RUN /);
  assert.equal(box.launches.length, 1);
});

serverTest("a parent is not taken for a child while another run goes on", async (box, mcp) => {
  box.stub("codex", waitsForGo);
  box.stub("claude");
  await box.task("codex", ["--wait", "0"], 75);
  await box.until("working");
  assert.match(await mcp.spawn({ backend: "claude" }), /^reported/);
});

serverTest("the server lists its tools, and outlasts a line that is not JSON", async (box, mcp) => {
  box.stub("codex");
  const { tools } = await mcp.begin("tools/list").result();
  assert.equal(tools[0].name, "spawn");
  assert.match(mcp.greeting.instructions, /Never start a task twice/);
  await mcp.write("not JSON");
  assert.match(await mcp.spawn({ task: "x".repeat(11 << 20) }, { fails: true }), /over 10 MB/);
  assert.match(await mcp.spawn({ backend: "codex" }), /^reported/);
});

serverTest("the repeat of a cancelled launch gets its report", async (box, mcp) => {
  box.stub("codex", waitsForGo);
  const call = mcp.start("spawn", { project: box.project, backend: "codex", task: "Fix it" });
  await box.until("working");
  await call.cancel();
  const { id } = await box.json(["status", "last"]);
  const again = await mcp.spawn({ backend: "codex", wait: "0" });
  box.signal("go");
  assert.match(await mcp.follow(again, "next:"), new RegExp(`^reported .*${id}`));
  assert.equal(box.launches.length, 1);
});
