/** Many tasks at a glance: `status`, `wait` on several, and the live lines. */
import assert from "node:assert/strict";
import { liveLines } from "../../lib/reply/live-lines.ts";
import { distinctNames } from "../../lib/reply/task-names.ts";
import { widthOf } from "../../lib/text/width.ts";
import { testHere } from "../support/in-process.ts";
import { eventually } from "../support/sandbox.ts";
import { NEEDS } from "../support/test.ts";

/** The task's last word says how it ends. */
const obeys = (cli) => {
  const [, file, ending] = /make (\w+): (\w+)/.exec(cli.prompt) ?? [, "more", "done"];
  if (ending === "limit") return (cli.init(), cli.fail("You've hit your usage limit."));
  cli.write(`${file}.txt`, "1\n");
  const verdicts = { done: "DONE", asks: "NEEDS INPUT: which port?", fails: "FAILED: no database" };
  cli.succeed(`VERDICT — ${verdicts[ending]}\n\nAbout ${file}.`);
};
const PREAMBLE = "In the package of the shop's back office, and nowhere else at all, please";
const start = async (box, backend, task, ...args) =>
  JSON.parse(
    (await box.run(["--backend", backend, "--task", `${PREAMBLE} make ${task}`, "--json", ...args]))
      .stdout,
  ).id;
const rowsIn = (text) => text.split("\n").filter((line) => /^\d{8}-/.test(line));

testHere(
  "status has a row for each task, and what needs the user comes first",
  async (box, mcp) => {
    box.repository({ "a": "1" });
    for (const name of ["claude", "codex"]) box.stub(name, obeys);
    const asks = await start(box, "claude", "port: asks", "--worktree");
    const fails = await start(box, "claude", "store: fails", "--worktree");
    const first = await start(box, "claude", "cart: done", "--worktree", "--verify", "exit 0");
    const resumed = (await box.json(["resume", first, "--task", "Once more"])).id;
    const applied = await start(box, "claude", "tax: done", "--worktree");
    await box.run(["apply", applied]);
    const limited = [await start(box, "codex", "a: limit"), await start(box, "codex", "b: limit")];

    const { stdout } = await box.run(["status"]);
    const rows = rowsIn(stdout);
    const order = [asks, limited[1], limited[0], fails, resumed, applied];
    assert.deepEqual(rows.map((row) => row.split(" ")[0]), order, stdout);
    assert.match(rows[0], / needs-input .* port: asks$/);
    assert.match(
      rows[4],
      / done .* passed +2 files \+2 -0, not applied .* \$0\.\d\d .* cart: done$/,
    );
    assert.match(rows[5], /-0, applied /);
    assert.match(stdout, RegExp(`^${asks.slice(-6)}: NEEDS INPUT: which port\\?$`, "m"));
    assert.equal(stdout.split("You've hit your usage limit").length, 2);
    assert.match(stdout, /^total for claude: 4 tasks, .*\$\d.*\ntotal for codex: 2 tasks/m);
    assert.match(stdout, RegExp(`\napply: .* apply ${resumed}\nnext: .* status ${asks}\n$`));
    assert.equal((await box.json(["status"])).length, 7);

    const waited = await box.run(["wait", resumed, fails, ...limited]);
    assert.deepEqual(rowsIn(waited.stdout).length, 4);
    assert.match(waited.stdout, /cart: done · \S+\n {2}About more\./);
    assert.equal(waited.stdout.split("You've hit your usage limit").length, 2);
    assert.doesNotMatch(waited.stdout, /discard/);
    assert.equal(waited.stdout.split("do not switch").length, 2);
    assert.match(
      await mcp.follow(await mcp.call("status", { project: box.project }), "apply:"),
      /cart/,
    );
  },
  NEEDS.git,
);

testHere("only rivals are compared, and no advice applies two of them", async (box) => {
  box.repository({ "a": "1" });
  for (const name of ["claude", "codex"]) box.stub(name, obeys);
  const { stdout } = await box.run([
    "--model",
    "Opus",
    "--model",
    "Astra",
    "--task",
    "make x: done",
  ]);
  assert.match(stdout, /\nnext: the project is unchanged; .*discard the rest.* diff \S+\n$/);
  const said = async (...args) => (await box.run(args)).stdout;
  assert.doesNotMatch(await said("status"), /^apply: /m);
  const [winner, loser] = (await box.json(["status"])).map(({ id }) => id);
  await box.run(["apply", winner]);
  assert.match(
    await said("wait", winner, loser),
    RegExp(`next: ${winner} is applied; .* discard ${loser}\n`),
  );
  assert.doesNotMatch(await said("status", loser), /^apply: |is unchanged/m);
}, NEEDS.git);

testHere("a failed twin hides no good run, and once discarded it needs nothing", async (box) => {
  box.repository({ "a": "1" });
  box.stub("claude", obeys);
  const failed = await start(box, "claude", "x: done", "--worktree", "--verify", "exit 1");
  const good = await start(box, "claude", "x: done", "--worktree");
  const said = async (...args) => (await box.run(args)).stdout;
  assert.match(
    await said("status"),
    RegExp(`^${failed} +not-passed [^]*^apply: .* apply ${good}$`, "m"),
  );
  await box.run(["discard", failed]);
  assert.match(rowsIn(await said("status"))[1], RegExp(`^${failed} .*discarded`));
  assert.match(await said("status", failed), /\nnext: nothing, since its work was discarded\n$/);
}, NEEDS.git);

testHere("a list that is cut says so, and --since shows the whole period", async (box) => {
  box.stub("codex");
  for (let count = 0; count < 11; count++) await start(box, "codex", `${count}`);
  const { stdout } = await box.run(["status"]);
  assert.deepEqual([rowsIn(stdout).length, stdout.length < 2500], [10, true]);
  assert.match(stdout, /^1 older run is left out; --since or --all lists more$/m);
  const whole = (await box.run(["status", "--since", "1h"])).stdout;
  assert.deepEqual([rowsIn(whole).length, whole.includes("left out")], [11, false]);
  assert.match((await box.run(["status", "--since", "0"])).stdout, /^no runs .* in the last 0s/);
  await box.refused(["status", "last", "--since", "1h"], /--since lists runs/);
});

testHere("briefs with one first line are told apart, and their keys stay hidden", async (box) => {
  box.stub("codex");
  const env = { SHOP_TOKEN: "Zq81LmXw47TbVn20RcYd93Hk" };
  for (const rest of [`${env.SHOP_TOKEN} opens the cart`, "Mend the tax"]) {
    await box.json(["--backend", "codex", "--task", `# Backlog item\n${rest}`], 0, { env });
  }
  const { stdout } = await box.run(["status"]);
  assert.match(stdout, /Backlog item Mend the tax\n.*opens the cart\n/);
  assert.ok(!stdout.includes(env.SHOP_TOKEN));
});

Deno.test("names that begin alike keep the part that differs", () => {
  const long = "Move every call of the old logger to the new one in the package";
  const names = [`${long} auth`, `${long} billing`, `${long} auth`, "Short", "日本語".repeat(30)];
  const shown = distinctNames(names, 40);
  assert.deepEqual(shown.slice(0, 4), [
    "Move every ca… auth",
    "Move every ca… billing",
    "Move every ca… auth",
    "Short",
  ]);
  assert.ok(shown.every((name) => widthOf(name) <= 40));
});

testHere("a terminal gets a live line for each run, and a pipe gets none", async (box) => {
  box.stub("codex", async (cli) => (cli.init(), cli.tool("npm test"), await cli.hang()));
  const ids = [];
  for (const task of ["Mend the cart", "Mend the tax"]) {
    ids.push((await box.json(["--backend", "codex", "--task", task, "--wait", "0"], 75)).id);
  }
  const screen = { columns: 80, rows: 24 };
  const shown = await eventually(async () => {
    const { stderr } = await box.run(["wait", ...ids, "--wait", "1s"], { screen });
    return /cart +codex turn \w+ +shell npm test\nMend the tax +codex turn .*npm/.test(stderr) &&
      stderr;
  });
  assert.ok(shown.endsWith("\x1b[A\r\x1b[J"));
  assert.equal((await box.run(["wait", ...ids, "--wait", "0.3s"])).stderr, "");

  const result = await box.json(["status", ids[0]]);
  const usage = { ...result.usage, input_tokens: 41_000, output_tokens: 900, cost_usd: null };
  const lines = liveLines(Array(5).fill({ ...result, usage }), { columns: 50, rows: 3 });
  assert.deepEqual([lines.length, lines.at(-1)], [3, "(+3 more)"]);
  assert.ok(lines[0].includes("42k tokens") && lines.every((line) => widthOf(line) <= 50));
});

testHere("the apply that is suggested for a run brings what that run builds on", async (box) => {
  box.repository({ "a": "1" });
  box.stub("claude", obeys);
  const first = await start(box, "claude", "tax: done", "--worktree");
  const second = await start(box, "claude", "bill: done", "--after", first);
  const both = RegExp(`^apply: .* apply ${first} ${second}$`, "m");
  assert.match((await box.run(["status", second])).stdout, both);
  assert.match((await box.run(["status"])).stdout, both);
  await box.json(["resume", first, "--task", "make tax: fails"]);
  assert.doesNotMatch((await box.run(["status"])).stdout, /^apply: /m);
}, NEEDS.git);

testHere("the advice for skipped runs leads to the run that failed", async (box) => {
  box.repository({ "a": "1" });
  box.stub("claude", obeys);
  const failed = await start(box, "claude", "tax: fails", "--worktree");
  const second = await start(box, "claude", "bill: done", "--after", failed);
  const third = await start(box, "claude", "mail: done", "--after", second);
  const advice = async (...args) => (await box.run(["status", ...args])).stdout;
  for (const args of [[], [third]]) {
    assert.match(await advice(...args), RegExp(`^next: .* status ${failed}$`, "m"));
  }
  await box.json(["resume", failed, "--task", "make tax: done"]);
  assert.match(await advice(third), RegExp(`^next: .* status ${second}$`, "m"));
  assert.match(await advice(second), RegExp(`^next: .* resume ${second} `, "m"));
}, NEEDS.git);

testHere("a run that is queued behind a limit says so, and takes no time", async (box) => {
  box.stub(
    "codex",
    (cli) => (cli.init(), cli.fail("You've hit your usage limit. Try again in 3 hours.")),
  );
  const waiting = await start(box, "codex", "a", "--parallel", "1", "--wait", "1m");
  const queued = await start(box, "codex", "b", "--parallel", "1", "--wait", "0");
  assert.match(
    (await box.run(["status", queued])).stdout,
    RegExp(`^queued · codex · 0s [^]*next: stop polling .* behind run ${waiting}, which waits`),
  );
});
