/** Replies whose advice must be true, safe, and fit the caller. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { split } from "shlex";
import { nextStep } from "../../lib/reply/advice.ts";
import { SANDBOX_WARNING } from "../../lib/run/supervisor/sandbox.ts";
import { read } from "../support/sandbox.ts";
import { configure, testHere } from "../support/in-process.ts";
import { idIn } from "../support/mcp-client.ts";
import { NEEDS } from "../support/test.ts";

const TASK = ["--backend", "codex", "--task", "Fix it"];
const says = (box, report) => box.stub("codex", (cli) => cli.succeed(cli.data), { data: report });
const said = async (box, args) => (await box.run(args)).stdout;

testHere(
  "a suggested resume or wait keeps the call's wait, or that of the settings",
  async (box) => {
    says(box, "VERDICT — NEEDS INPUT: which?");
    assert.match(await said(box, TASK), / resume \S+ --task 'YOUR ANSWER' --wait 8m\n$/);
    assert.match(await said(box, [...TASK, "--wait", "90m"]), / resume .* --wait 90m\n$/);
    configure(box, 'wait = "100s"');
    assert.match(await said(box, TASK), / resume .* --wait 100s\n$/);
    assert.match(await said(box, ["status", "last"]), / resume .* --wait 100s\n$/);
    box.stub("codex", (cli) => cli.hang());
    assert.match(await said(box, [...TASK, "--wait", "0"]), / wait \S+ --wait 100s\n$/);
  },
);

testHere("a warning that quotes the child reaches a tool unchanged", async (box, mcp) => {
  says(box, "VERDICT — DONE: ran prettier --write\n\nVERDICT — FAILED: prettier --write broke it");
  assert.match(await mcp.spawn({ backend: "codex" }), /^warning: .*prettier --write/m);
});

testHere("a value that fits the schema is said to, with its place", async (box) => {
  says(box, '{"n": 1}');
  const summary = await said(box, [...TASK, "--schema", '{"type":"object"}']);
  const [, file] = /^data: the value fits the schema, and is "data" in (.*)$/m.exec(summary);
  assert.deepEqual(JSON.parse(read(file)).data, { n: 1 });
  assert.doesNotMatch(summary, /last\.md/);
});

testHere(
  "a worktree's summary says that the project is unchanged, and offers diff first",
  async (box) => {
    box.repository({ "a": "1" });
    box.stub("codex", (cli) => (cli.write("a", "2"), cli.succeed()));
    assert.match(
      await said(box, [...TASK, "--worktree"]),
      /\nthe project is unchanged; .* diff (\S+)\napply: .* apply \1\nnext: judge the report\n$/,
    );
  },
  NEEDS.git,
);

testHere("tell says that the earlier edits stay, and lists them", async (box) => {
  box.repository({ "a": "1" });
  box.stub("codex", [
    async (cli) => (cli.init(), cli.write("half.txt", ""), cli.signal("wrote"), await cli.hang()),
    async (cli) => (cli.init(), await cli.hang()),
  ]);
  const { id } = await box.task("codex", ["--wait", "0"], 75);
  await box.until("wrote");
  assert.match(
    await said(box, ["tell", id, "Stop"]),
    /^delivered\n.*edits stay: half\.txt\nnext: /,
  );
}, NEEDS.git);

testHere("a limit with no reset time says that the run will not resume by itself", async (box) => {
  box.stub("codex", (cli) => (cli.init(), cli.fail("You've hit your usage limit.")));
  const summary = await said(box, TASK);
  assert.match(summary, /^next: .*reset is unknown, and the run will not resume by itself/m);
  assert.doesNotMatch(summary, /after the reset/);
});

testHere("status --json adds to a resumed run's file only who resumed it", async (box) => {
  says(box, "VERDICT — NEEDS INPUT: which?");
  const { id, run } = await box.task("codex");
  const next = await box.json(["resume", id]);
  assert.deepEqual(await box.json(["status", id]), {
    ...JSON.parse(read(run, "result.json")),
    resumed_as: next.id,
    resume_command: null,
    open_command: null,
  });
});

testHere("--exit-status fails a run that did not end well, and only then", async (box, mcp) => {
  const codes = { "DONE": 0, "FAILED: no": 1, "NEEDS INPUT: which?": 1, "the sky is blue": 1 };
  for (const [verdict, code] of Object.entries(codes)) {
    says(box, `VERDICT — ${verdict}`);
    const { id } = await box.task("codex", ["--exit-status"], code);
    await box.json(["wait", id], 0);
    await box.json(["wait", id, "--exit-status"], code);
    await mcp.call("wait", { runs: [id], exit_status: true }, { fails: code === 1 });
  }
  await box.json(["resume", "last", "--exit-status"], 1);
  box.stub("codex", (cli) => cli.fail("broke", 7));
  await box.task("codex", ["--exit-status"], 7);
  box.stub("codex", (cli) => cli.hang());
  await box.task("codex", ["--exit-status", "--wait", "0"], 75);
});

testHere("cancel takes several runs, and its tool takes one too", async (box, mcp) => {
  box.stub("codex", (cli) => cli.hang());
  const ids = [];
  for (const task of ["a", "b", "c"]) {
    ids.push(idIn(await mcp.spawn({ backend: "codex", task, wait: "0" })));
  }
  assert.match(await mcp.call("cancel", { run: ids[0] }), /^cancelled · /);
  const both = await said(box, ["cancel", ...ids]);
  assert.match(both, RegExp(`^run ${ids[0]} had already ended: cancelled\n`));
  assert.equal(both.match(/^\S+ +cancelled +codex/gm).length, 2);
});

testHere("a patch has colour on a terminal, unless NO_COLOR is set", async (box) => {
  box.repository({ "a": "-- old\nsame\n" });
  box.stub("codex", (cli) => (cli.write("a", "\x1b[2Jnew\nsame\n"), cli.succeed()));
  await box.task("codex");
  const screen = { columns: 80, rows: 24 };
  const diff = async (options) => (await box.run(["diff", "last"], options)).stdout;
  const coloured = (await diff({ screen })).replaceAll("\x1b", "^");
  assert.match(
    coloured,
    /\^\[1m--- a\/a\^\[m\n.*\n\^\[36m@@.*\n\^\[31m--- old\^\[m\n\^\[32m\+new\^\[m\n same\n$/,
  );
  assert.ok(!(await diff({ screen, env: { NO_COLOR: "1" } })).includes("\x1b"));
  assert.ok((await diff()).includes("\n--- old\n+\x1b[2Jnew\n"));
}, NEEDS.git);

testHere("a run that nothing watches is said not to resume by itself", async (box) => {
  box.stub("codex");
  const resume_at = "2026-12-31T09:00:00Z";
  const result = { ...await box.task("codex"), outcome: "waiting", unwatched: true, resume_at };
  assert.match(
    String(nextStep(result)),
    /^nothing is watching it, so it will not resume at .* by itself; take it up with: .* wait /,
  );
});

testHere("work that did not end well is not offered as if it had", async (box) => {
  box.repository({ "a": "1" });
  box.stub("codex", (cli) => (cli.write("a", "2"), cli.succeed()));
  const failing = ["--task", "x", "--model", "Astra", "--worktree", "--verify", "exit 1"];
  assert.match(await said(box, failing), /^apply: it did not end well, so only if/m);
  assert.match(
    await said(box, [...failing, "--model", "Astra"]),
    /\nnext: none of them ended well/,
  );
}, NEEDS.git);

testHere("a run without a record is resumed as its advice says", async (box) => {
  says(box, "VERDICT — NEEDS INPUT: which?");
  box.write("file", "");
  const env = { HARNESS_SUBAGENT_HOME: join(box.project, "file", "state") };
  const run = box.folder("run");
  const { stdout } = await box.run([...TASK, "--run", run], { env });
  const [, folder, line] = / into (.*), then: .* (spawn .*)/.exec(stdout);
  fs.mkdirSync(folder);
  for (const name of ["session-id", "session.json"]) {
    fs.copyFileSync(join(run, name), join(folder, name));
  }
  await box.json(split(line), 0, { env });
  assert.match(box.launches[1].prompt, /YOUR ANSWER/);
}, NEEDS.posix);

testHere("a run that its sandbox will end is continued outside it", async (box) => {
  box.stub("codex");
  const result = { ...await box.task("codex"), outcome: "running", warnings: [SANDBOX_WARNING] };
  assert.match(String(nextStep(result)), /^the sandbox ends the run .* or over MCP: .* resume /);
});

testHere("a summary says how much of a cap is spent", async (box) => {
  box.stub("claude");
  assert.match(
    await said(box, ["--model", "Opus", "--task", "x", "--max-usd", "2", "--max-tokens", "5k"]),
    /^budget: \$0\.25 of \$2 \(--max-usd\), 90 of 5000 uncached tokens \(--max-tokens\)$/m,
  );
});
