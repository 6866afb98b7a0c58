/** The table of options: how values are read and merged, and what is said of a bad one. */
import assert from "node:assert/strict";
import { TABLE } from "../../lib/request/launch-options.ts";
import { resolve, tableFolder } from "../../lib/request/resolve.ts";
import { readSettings } from "../../lib/request/settings.ts";
import { COMMANDS_PAGE, commandsPage } from "../../scripts/commands-page.ts";
import { configure, testHere } from "../support/in-process.ts";
import { read } from "../support/sandbox.ts";

const TASK = ["--backend", "codex", "--task", "x"];

Deno.test("each value comes with its source, and the nearest source wins", () => {
  const layers = [
    { folder: null, values: { timeout: 1, verify: "top", wait: 1, web: true } },
    { folder: "/shop", values: { timeout: 2, verify: "shop", wait: 2 } },
  ];
  const resolved = resolve({ wait: 4 }, { layers, kept: { timeout: 3, wait: 3 }, isInGit: true });
  const { values, sources } = resolved;
  assert.deepEqual(
    ["wait", "timeout", "verify", "web", "fix-rounds"].map((
      key,
    ) => [values[key], sources[key].from]),
    [[4, "call"], [3, "run"], ["shop", "settings"], [true, "settings"], [0, "default"]],
  );
  assert.deepEqual([tableFolder(resolved, "verify"), tableFolder(resolved, "web")], [
    "/shop",
    null,
  ]);
});

Deno.test("a reviewer from the settings applies only to writing runs in git", () => {
  const layers = [{ folder: null, values: { reviewer: ["Opus"], "fix-rounds": 2 } }];
  const gist = (given, isInGit = true) => {
    const { values } = resolve(given, { layers, isInGit });
    return [values.reviewer ?? [], values["fix-rounds"]];
  };
  assert.deepEqual(gist({}), [["Opus"], 2]);
  const off = { reviewer: TABLE.reviewer.read([""]) };
  for (
    const found of [gist({}, false), gist({ "read-only": true }), gist({ review: "a" }), gist(off)]
  ) {
    assert.deepEqual(found, [[], 0]);
  }
});

Deno.test("caps are read as people write them", () => {
  const tokens = ["80000", "500k", "2M", "1.5m", 7].map(TABLE["max-tokens"].readValue);
  assert.deepEqual(tokens, [80_000, 500_000, 2_000_000, 1_500_000, 7]);
  assert.deepEqual(["5", "$0.50", ".5", 2.5].map(TABLE["max-usd"].readValue), [5, 0.5, 0.5, 2.5]);
});

testHere(
  "a bad or repeated value gets the same answer from a shell and a tool",
  async (box, mcp) => {
    box.stub("codex");
    const cases = [
      ["verify", ["A", "B"], /several: join them, as in "A && B"$/],
      ["brief", ["a.md", "b.md"], /several: join the files/],
      ["timeout", ["1h", "2h"], /several: keep one$/],
      ["parallel", "0", /cannot be "0": give a whole number from 1; or leave it out$/],
      ["fix-rounds", "21", /from 0 to 20$/],
      ...["lots", "0", "-1", "1e3", "1,5"].map((text) => ["max-usd", text, /a number above 0/]),
      ...["lots", "0", "1.5", "5G"].map((text) => ["max-tokens", text, /500k or 2M;/]),
    ];
    for (const [name, value, message] of cases) {
      const argument = name.replaceAll("-", "_");
      const answer = await mcp.spawn({ backend: "codex", [argument]: value }, { fails: true });
      assert.match(answer, message);
      const { code, stderr } = await box.run([
        ...TASK,
        ...[value].flat().map((each) => `--${name}=${each}`),
      ]);
      assert.deepEqual([code, stderr], [
        2,
        `harness-subagent: ${answer.replace(`\`${argument}\``, `--${name}`)}\n`,
      ]);
    }
    await box.refused(["resume", "last", "--model", "Opus", "--model", "Astra"], /given several/);
    await box.json([...TASK, "--timeout", "1h", "--timeout", "1h", "--dry-run"]);
    assert.equal(box.launches.length, 0);
  },
);

testHere("page 0 is as if it were left out", async (box, mcp) => {
  assert.equal(await mcp.call("status", { page: 0, project: box.project }), "no runs yet");
});

testHere("a CLI's name alone means its default model", async (box) => {
  const { backend, model } = await box.json(["--model", "codex", "--task", "x", "--dry-run"]);
  assert.deepEqual([backend, model], ["codex", null]);
});

testHere("a refusal names the settings if the option came from there", async (box, mcp) => {
  box.stub("gemini");
  configure(box, 'effort = "high"');
  const message = /has no efforts.*\(effort is set in config\.toml; .*change that file\)/;
  await box.refused(["--backend", "gemini", "--task", "x"], message);
  assert.match(await mcp.spawn({ backend: "gemini" }, { fails: true }), message);
  await box.refused(["--backend", "gemini", "--task", "x", "--effort", "low"], /--effort\n$/);
});

testHere("health names a project of the settings that does not exist", async (box, mcp) => {
  configure(box, `[projects."~/shpo"]\nread-only = true\n[projects."~"]\nweb = true`);
  const message = /^config.toml: the project "~\/shpo" does not exist/m;
  assert.match((await box.run(["health"])).stderr, message);
  assert.deepEqual((await mcp.call("health")).match(/does not exist/g).length, 1);
});

testHere("notify is a list of words, and a dry run shows no key of the check", async (box) => {
  configure(box, 'notify = "notify-me --quiet"');
  await box.refused(TASK, /line 1: notify is a command as a list of words/);
  configure(box, 'notify = ["notify-me", "-q"]\nverify = "API_KEY=Zq81LmXw47TbVn20RcYd93Hk make"');
  assert.deepEqual(readSettings(box.env).notify, ["notify-me", "-q"]);
  assert.match(
    (await box.json([...TASK, "--dry-run"])).settings.verify,
    /^API_KEY=(?!Zq81).* make$/,
  );
});

testHere("the help leads with the main jobs, and ends with what old scripts need", async (box) => {
  const { stdout } = await box.run(["--help"]);
  const last = stdout.trim().split("\n\n").at(-1).match(/^ {2}\S+/gm).map((word) => word.trim());
  assert.deepEqual(last, ["--run", "--resume-id", "--limit-retry", "limit"]);
  assert.match(stdout, /Examples:[^]*Run a task:[^]*The task:\n {2}--task TEXT/);
  assert.match(
    (await box.run(["undo", "-h"])).stdout,
    /Usage: \S+ undo RUN \[PATH\.\.\.\] \[options\]/,
  );
});

Deno.test("the commands page is the one that the commands give; `deno task docs` rewrites it", async () => {
  const cells = (page) => page.replace(/\s+/g, " ").replace(/-{3,}/g, "-");
  assert.equal(cells(read(COMMANDS_PAGE)), cells(await commandsPage()));
});

Deno.test("an effort from the settings stays with its own model, and a cap can be lifted", () => {
  const layers = [{ folder: null, values: { model: ["Astra"], effort: ["high"], "max-usd": 5 } }];
  const valuesOf = (given) => resolve(given, { layers, isInGit: true }).values;
  assert.deepEqual(valuesOf({ model: ["astra"] }).effort, ["high"]);
  assert.equal(valuesOf({ model: ["Opus"] }).effort, undefined);
  assert.equal(valuesOf({ "max-usd": TABLE["max-usd"].read(["none"]) })["max-usd"], null);
});

testHere("near misses are understood, or get the fix that fits them", async (box, mcp) => {
  await box.refused(["--json", "status"], /a command comes before its options/);
  await box.refused(["--model", "Astra", "fix", "it"], /give the task as --task/);
  await box.refused(["completion", "pwsh"], /cannot take "pwsh": give one of bash/);
  assert.equal((await box.run(["help", "help"])).code, 0);
  assert.match(await mcp.fails("wait", { run: "nope" }), /^no run "nope"/);
  assert.match(await mcp.fails("resume", { run: "nope", effort: ["high"] }), /^no run "nope"/);
  configure(box, "read-only = true");
  await box.refused([...TASK, "--verify", "a", "--fix-rounds", "2"], /read-only is set in config/);
});
