/** What the tools say. How calls and the server end is in mcp_ending_test.ts. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { INSTRUCTIONS } from "../../lib/mcp/instructions.ts";
import { testHere, toolsHere } from "../support/in-process.ts";
import { idIn } from "../support/mcp-client.ts";
import { exists, read } from "../support/sandbox.ts";
import { NEEDS } from "../support/test.ts";

const SHELL_TERMS = /harness-subagent \w|main\.ts|\.mjs|\.exe|(^|[ (])--[a-z]/;

testHere(
  "the list is short, and only tools that look are read-only",
  (_box, mcp) => {
    const tools = mcp.list();
    const names = (chosen) => chosen.map(({ name }) => name).join(" ");
    assert.equal(
      names(tools),
      "spawn wait status logs tell resume cancel diff apply undo discard health quota",
    );
    assert.equal(names(tools.filter((tool) => tool.annotations.readOnlyHint)), "status logs diff");
    assert.ok(JSON.stringify(tools).length < 14_000, `${JSON.stringify(tools).length}`);
    assert.doesNotMatch(JSON.stringify(tools) + INSTRUCTIONS, SHELL_TERMS);
    assert.match(INSTRUCTIONS, /Never start a task twice/);
    const { required, properties: { verify, setup } } = tools[0].inputSchema;
    assert.deepEqual(required, ["project"]);
    for (const { description } of [verify, setup]) {
      assert.match(
        description,
        /outside your sandbox/,
      );
    }
  },
);

testHere("a run is seen through both doors, whichever started it", async (box, mcp) => {
  box.stub("codex");
  box.write("task.md", "From a file");
  const text = await mcp.spawn({ model: ["Astra"], task: null, brief: "task.md" });
  assert.match(text, /^reported · codex .*\nVERDICT — done\n[^]*\n {2}Details\.\n/);
  assert.deepEqual([box.launches[0].cwd, box.record(idIn(text)).supervisor.detached], [
    box.project,
    true,
  ]);
  assert.equal((await box.json(["status", idIn(text)])).title, "From a file");

  const { id } = await box.task("codex");
  const { project } = box;
  assert.equal(idIn(await mcp.call("status", { run: "last", project })), id);
  assert.match(await mcp.call("status", { project }), new RegExp(`${id}[^]*${idIn(text)}`));
  assert.equal(
    await mcp.call("status", { project: box.bin }),
    "no runs in this project; `all` lists the others",
  );
  assert.match(await mcp.call("logs", { run: id }), /^end +done$/m);
  assert.equal(await mcp.call("wait", { project }), "no unfinished runs in this project");
  assert.match(await mcp.spawn({ model: "Astra", dry_run: true }), /codex\S* exec/);
  assert.equal(box.launches.length, 2);
});

testHere("advice names calls that work, and the child's words stay", async (box, mcp) => {
  const self = "harness-subagent wait RUN --read-only --all";
  box.stub("codex", [
    async (cli) => (cli.init(), cli.tool("ls"), cli.signal("working"), await cli.hang()),
    async (cli) => (cli.init(), cli.signal("told"), await cli.hang()),
    (cli) => cli.succeed(`VERDICT — NEEDS INPUT: use --all?\n\n${cli.data}\n`),
    (cli) => cli.succeed(),
  ], { data: self });
  const running = await mcp.spawn({ backend: "codex", wait: "0" });
  const run = idIn(running);
  assert.ok(running.endsWith(`do not start it again: wait {"runs":["${run}"]}`), running);
  await box.until("working");
  assert.match(await mcp.fails("status", { run, file: "last.md" }), /first: wait \{"runs"/);
  assert.match(await mcp.fails("resume", { run }), /wait with: wait \{"runs"/);
  assert.match(
    await mcp.call("tell", { run, text: "Be brief" }),
    /^delivered\n.*edits stay\nnext: .*wait \{/,
  );
  await box.until("told");

  const asking = await mcp.follow(await mcp.call("cancel", { run }), "next: to go on");
  assert.ok(asking.includes("VERDICT — NEEDS INPUT: use --all?") && asking.includes(`  ${self}\n`));
  assert.ok(asking.endsWith(`resume {"run":"${idIn(asking)}","task":"YOUR ANSWER"}`), asking);
  assert.match(await mcp.follow(asking, "next: answer it"), /^VERDICT — done/m);
  assert.match(
    await mcp.fails("tell", { run, text: "Late" }),
    /say it with: resume \{"run":"[\w-]+","task":"[\w ]+"\}$/,
  );
});

testHere("what the command line stored is told in the tools' terms", async (box, mcp) => {
  box.stub("codex", async (cli) => (cli.init(), await cli.hang()));
  const { id: run } = await box.task("codex", ["--idle-timeout", "4s"], 124);
  const summary = await mcp.call("status", { run });
  assert.match(summary, /\(`idle_timeout`\)[^]*to go on: resume \{/);
  assert.doesNotMatch(summary, SHELL_TERMS);
  assert.match(await mcp.call("status", { run, file: "last.md" }), /^Resume with: resume \{/m);
});

testHere("a long report and a long log are read whole, in pages", async (box, mcp) => {
  box.stub("codex", (cli) => {
    const text = `${"日本語 --all ".repeat(5000)}\n${"a line\n".repeat(5000)}`;
    cli.init();
    cli.say(text);
    cli.succeed(`VERDICT — done\n\n${text}`);
  });
  const summary = await mcp.spawn({ backend: "codex" });
  const run = idIn(summary);
  assert.match(await mcp.follow(summary, "to read last.md:"), /^page 1 of \d+; .*"page":2\n/);
  assert.equal(
    await mcp.whole("status", { run, file: "last.md" }),
    read(box.state, "runs", run, "last.md"),
  );
  assert.equal(
    await mcp.whole("logs", { run, all: true }),
    (await box.run(["logs", run, "--all"])).stdout,
  );
  assert.match(await mcp.fails("logs", { run, page: 2 }), /no page 2: the last one is 1/);

  const many = await mcp.spawn({ model: Array(6).fill("Astra"), read_only: true });
  assert.match(many, /^MODEL[^]*the middle is left out[^]*\nnext: compare the reports/);
});

testHere("a link in place of a report is not followed", async (box, mcp) => {
  box.stub("codex");
  const { id, run } = await box.task("codex");
  box.write("private.txt", "private");
  fs.rmSync(join(run, "last.md"));
  fs.symlinkSync(join(box.project, "private.txt"), join(run, "last.md"));
  assert.match(await mcp.fails("status", { run: id, file: "last.md" }), /not a regular file/);
}, NEEDS.posix);

testHere(
  "work is shown whole, applied, undone and discarded",
  async (box, mcp) => {
    box.repository({ "a.txt": "one\n" });
    box.stub("codex", (cli) => {
      cli.write("a.txt", "two\n");
      cli.write("big.txt", "harness-subagent apply RUN --merge\r\n".repeat(2000));
      cli.succeed();
    });
    const summary = await mcp.spawn({ backend: "codex", worktree: true, verify: "exit 3" });
    const run = idIn(summary);
    assert.doesNotMatch(summary, SHELL_TERMS);
    assert.match(summary, /^to read verify.log: status /m);
    assert.equal(await mcp.whole("diff", { run }), (await box.run(["diff", run])).stdout);
    assert.match(await mcp.call("diff", { run, stat: true, paths: ["a.txt"] }), /in 1 file$/);

    assert.match(await mcp.follow(summary, "apply:"), /^applied run .*\nadded: big.txt/);
    const undone = await mcp.call("undo", { run });
    assert.ok(!exists(box.project, "big.txt"));
    box.write("a.txt", "mine\n");
    const refusal = await mcp.follow(undone, "to bring it back", { fails: true });
    assert.match(
      await mcp.follow(refusal, "conflict markers", { fails: true }),
      /to resolve: a.txt/,
    );
    assert.match(read(box.project, "a.txt"), /<<<<<<</);
    assert.equal(await mcp.call("discard", { runs: [run] }), `discarded run ${run}`);
  },
  NEEDS.git,
  NEEDS.posix,
);

testHere("bad arguments name the cause and the fix, and the server goes on", async (box, mcp) => {
  box.stub("codex");
  const good = { project: box.project, backend: "codex", task: "Fix it" };
  const cases = [
    ["spawn", { project: null }, /^spawn needs `project`: the absolute path/],
    ["spawn", { project: "." }, /^`project` cannot be ".": give the absolute path/],
    ["spawn", { project: join(box.root, "a --all") }, /a --all" is not a folder: check `project`/],
    ["spawn", { task: null }, /^there is no task: pass `task` or `brief`$/],
    ["spawn", { task: 7 }, /^`task` cannot be 7: give a text$/],
    ["spawn", { task: "x".repeat(11 << 20) }, /^`task` is over 10 MB/],
    ["spawn", { task: null, brief: "." }, /is not a regular file/],
    ["spawn", { task: null, brief: "-" }, /does not exist/],
    ["spawn", { backend: null }, /ask the user which model.*`model` \(installed: codex\)/],
    ["spawn", { backend: null, model: "Nonesuch" }, /health \{\}$/],
    ["spawn", { "read-only": true }, /^unknown argument "read-only": did you mean read_only\?/],
    ["spawn", { timeout: 90 }, /^`timeout` cannot be 90: give a duration such as 90s/],
    [
      "spawn",
      { fix_rounds: 2 },
      /^`fix_rounds` needs a check or a reviewer: add `verify` CMD or `reviewer` MODEL$/,
    ],
    ["status", { run: "nope" }, /^no run "nope": .* from status \{"all":true\}$/],
    ["status", { file: "../x" }, /give one of last.md/],
    ["status", { file: "last.md" }, /add `run`/],
    ["wait", { runs: ["x"], all: true }, /^`all` means every unfinished run/],
    ["discard", { runs: [] }, /^discard needs `runs`/],
    ["logs", { run: "x", page: -1 }, /a whole number from 1/],
    ["logs", { colour: true }, /logs takes run, all, page, project/],
    ["spwan", {}, /did you mean spawn\?/],
  ];
  for (const [tool, args, message] of cases) {
    assert.match(await mcp.fails(tool, tool === "spawn" ? { ...good, ...args } : args), message);
  }
  assert.equal(box.launches.length, 0);
  assert.match(await mcp.call("spawn", good), /^reported/);
});

testHere(
  "a failed login names the setting that forwards a key, unless one arrived",
  async (box) => {
    box.stub("grok", (cli) => cli.fail("401 Unauthorized: not logged in"), {
      replies: { models: { out: "You are not authenticated" } },
    });
    const setting = /env_vars = \["XAI_API_KEY"\] in codex/;
    const [bare, keyed] = [
      await toolsHere(box),
      await toolsHere(box, { env: { XAI_API_KEY: "k" } }),
    ];
    assert.match(await bare.spawn({ backend: "grok" }), setting);
    assert.match(await bare.call("health"), /not-logged-in[^]*\ngrok models: grok-[^]*env_vars/);
    assert.doesNotMatch(await keyed.spawn({ backend: "grok" }), setting);
  },
);
