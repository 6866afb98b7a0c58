/** `deno task bench:calls`: what four jobs cost the parent, by SKILL.md's own commands. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { split } from "shlex";
import { formatTable } from "../../lib/reply/table.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { installPackage } from "../../scripts/tools.ts";
import { PACKAGE_WITH_TESTS } from "../support/real-clis.ts";
import { read, ROOT, Sandbox } from "../support/sandbox.ts";

const BODY = "deepEqual took +0 and -0 for equal. It now compares their reciprocals, as the " +
  "package's test expects. Nothing is left to do.";
const GOOD = "return areZerosEqual(actual, expected)";

/** The commands in the code block after this bold word. */
function commandsFor(job) {
  const block = read(ROOT, "SKILL.md").split(`**${job}.**`)[1].match(/```sh\n([^]*?)\n```/)[1];
  return block.split("\n").map((line) => split(line).slice(1));
}

/** The package `deep-is`, with a bug that one of its tests finds. */
function openPackage(box) {
  const [source, runner] = PACKAGE_WITH_TESTS.map((spec) => installPackage(spec));
  const copying = { recursive: true, verbatimSymlinks: true };
  fs.cpSync(join(source, "deep-is"), box.project, copying);
  fs.cpSync(runner, join(box.project, "node_modules"), copying);
  const good = read(box.project, "index.js");
  assert.ok(good.includes(GOOD));
  const files = { ".gitignore": "node_modules/\n", "brief.md": "+0 and -0 must differ" };
  box.repository({ ...files, "index.js": good.replace(GOOD, "return true") });
  for (const name of ["node", "npm"]) box.link(name, findProgram(name));
  return good;
}

const mends = (cli) => (cli.write("index.js", cli.data.good), cli.succeed(cli.data.report));
const misses = (cli) => (cli.fs.appendFileSync("index.js", "\n"), cli.succeed(cli.data.report));
const approves = (cli) => cli.succeed(cli.data.report.replace("DONE", "APPROVE"));

const JOBS = [
  { title: "A fix that passes", job: "A fix", scripts: [mends], reports: 1, most: 1 },
  {
    title: "A fix whose check fails once",
    job: "A fix",
    scripts: [misses, mends],
    reports: 1,
    most: 1,
  },
  { title: "A review by three", job: "A review", scripts: [approves], reports: 3, most: 1 },
  {
    title: "Best of three, the losers gone",
    job: "Best of three",
    scripts: [mends],
    reports: 3,
    most: 4,
  },
];

async function measure({ title, job, scripts, reports, most }) {
  const box = new Sandbox();
  try {
    const data = { good: openPackage(box), report: `VERDICT — DONE\n\n${BODY}\n` };
    for (const name of ["claude", "codex", "grok"]) box.stub(name, scripts, { data });
    if (job === "A review") box.write("index.js", data.good);
    let [output, ids] = ["", []];
    const commands = commandsFor(job);
    for (const words of commands) {
      const losers = ids.slice(1);
      const { code, stdout, stderr } = await box.run(
        words.map((word) => word === "WINNER" ? ids[0] : word === "LOSER" ? losers.shift() : word),
      );
      assert.equal(code, 0, stdout + stderr);
      output += stdout + stderr;
      ids = Array.from(output.matchAll(/run (\S+) started/g), ([, id]) => id);
    }
    // Each report was read, and the bug is gone, with no call beyond these.
    assert.deepEqual([output.split(BODY).length - 1, read(box.project, "index.js")], [
      reports,
      data.good,
    ]);
    const beside = output.length - reports * BODY.length;
    assert.ok(commands.length <= most && (job !== "A fix" || beside < 1500));
    return [title, commands.length, output.length, beside].map(String);
  } finally {
    await box.dispose();
  }
}

const rows = [];
for (const job of JOBS) rows.push(await measure(job));
console.log(formatTable([["job", "calls", "characters", "beside the reports"], ...rows]));
