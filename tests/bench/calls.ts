/** `deno task bench:calls`: what each job costs the parent, by SKILL.md's own commands. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { split } from "shlex";
import { formatTable } from "../../lib/reply/table.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { installPackage } from "../../scripts/tools.ts";
import { PACKAGE_WITH_TESTS } from "../support/real-clis.ts";
import { eventually, exists, read, ROOT, Sandbox } from "../support/sandbox.ts";
import { fails, says } from "../support/turns.ts";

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

const objects = says("VERDICT — REQUEST CHANGES: no comment\n\nindex.js:20, major: say why.");

/** Adds the file that its task names. */
const adds = (cli) => {
  cli.write(`${/part-\d+/.exec(cli.prompt)[0]}.js`, "\n");
  cli.succeed(cli.data.report);
};

/** The same, on a plan whose window fits three tasks. */
const addsWithinPlan = (cli) => {
  const { fs, data: { plan, report }, sessionId } = cli;
  const known = `${plan}/${sessionId}`;
  if (!fs.existsSync(known)) cli.write(known, /part-\d+/.exec(cli.prompt)[0]);
  fs.appendFileSync(`${plan}/used`, "x");
  if (fs.statSync(`${plan}/used`).size % 4 === 0) {
    cli.init();
    cli.fail("You've hit your usage limit. Try again in 1 second.");
  }
  cli.write(`${fs.readFileSync(known)}.js`, "\n");
  cli.succeed(report);
};

/** Makes calls as a parent does, and keeps count of what it has to read. */
class Parent {
  calls = 0;
  output = "";

  constructor(box) {
    this.box = box;
  }

  get ids() {
    return Array.from(this.output.matchAll(/run (\S+) started/g), ([, id]) => id);
  }

  async call(words, exitCode = 0) {
    const { code, stdout, stderr } = await this.box.run(words);
    assert.equal(code, exitCode, stdout + stderr);
    this.calls++;
    this.output += stdout + stderr;
  }

  async follow(commands) {
    for (const words of commands) {
      const [winner, ...losers] = this.ids;
      const ids = { WINNER: () => winner, RUN: () => winner, LOSER: () => losers.shift() };
      await this.call(words.map((word) => ids[word]?.() ?? word));
    }
  }
}

const fromSkill = (job) => (parent) => parent.follow(commandsFor(job));
const CHECKED = ["--model", "Astra", "--verify", "npm test"];

async function handOver(parent, box) {
  await box.json([...CHECKED, "--brief", "brief.md"], 1);
  await parent.call(["resume", "last", "--model", "Opus", "--wait", "8m"]);
}

async function nightOfTen(parent, box) {
  const queued = ["--model", "Astra", "--worktree", "--parallel", "1", "--wait", "0"];
  const ids = [];
  for (let part = 1; part <= 10; part++) {
    ids.push((await box.json([...queued, "--task", `Add part-${part} of the importer`], 75)).id);
  }
  await eventually(() => ids.every((id) => box.record(id).result.ended_at), 300_000);
  assert.deepEqual(ids.map((id) => box.record(id).result.conclusion), Array(10).fill("done"));
  await parent.call(["status", "--since", "12h"]);
  assert.ok(ids.every((id) => parent.output.includes(id.slice(-6))), parent.output);
}

async function fiveParts(parent, box) {
  const start = (part, ...place) =>
    parent.call([
      ...CHECKED,
      "--reviewer",
      "Opus",
      "--task",
      `Add part-${part}`,
      ...place,
      "--wait",
      "0",
    ], 75);
  for (const part of [1, 2, 3]) await start(part, "--worktree");
  await start(4, "--after", parent.ids[0]);
  await start(5, "--after", parent.ids[1], "--after", parent.ids[3]);
  await parent.call(["wait", "--wait", "8m", "--exit-status"]);
  await parent.call(["apply", ...parent.ids, "--verify", "npm test"]);
  assert.ok([1, 2, 3, 4, 5].every((part) => exists(box.project, `part-${part}.js`)));
}

/** `reports` is how many the parent reads. `calls` and `characters` are the most that it may take. */
const JOBS = [
  {
    title: "A fix that passes",
    run: fromSkill("A fix"),
    codex: [mends],
    reports: 1,
    calls: 1,
    characters: 1500,
  },
  {
    title: "A fix whose check fails once",
    run: fromSkill("A fix"),
    codex: [misses, mends],
    reports: 1,
    calls: 1,
    characters: 1500,
  },
  {
    title: "A fix whose review asks for one change",
    run: (parent) => parent.follow(commandsFor("A reviewed fix").slice(0, 1)),
    codex: [mends],
    claude: [objects, approves],
    isLeftInWorktree: true,
    reports: 1,
    calls: 1,
    characters: 1500,
  },
  {
    title: "A review by three",
    run: fromSkill("A review"),
    codex: [approves],
    isMended: true,
    reports: 3,
    calls: 1,
  },
  {
    title: "Best of three, the losers gone",
    run: fromSkill("Best of three"),
    codex: [mends],
    reports: 3,
    calls: 4,
  },
  {
    title: "A hand-over",
    run: handOver,
    codex: [fails("You've hit your usage limit.")],
    claude: [mends],
    reports: 1,
    calls: 1,
  },
  {
    title: "The morning after ten queued tasks",
    run: nightOfTen,
    codex: [addsWithinPlan],
    isMended: true,
    reports: 0,
    calls: 1,
    characters: 2500,
  },
  {
    title: "Five parts, checked, reviewed and applied",
    run: fiveParts,
    codex: [adds],
    claude: [approves],
    isMended: true,
    calls: 7,
    characters: 5000,
  },
];

async function measure(job) {
  const box = new Sandbox();
  try {
    const data = {
      good: openPackage(box),
      report: `VERDICT — DONE\n\n${BODY}\n`,
      plan: box.folder("plan"),
    };
    for (const name of ["claude", "codex", "grok"]) {
      box.stub(name, job[name] ?? job.codex, { data });
    }
    if (job.isMended) box.write("index.js", data.good);
    const parent = new Parent(box);
    await job.run(parent, box);
    const { calls, output } = parent;
    // Each report was read, and the bug is gone, with no call beyond these.
    const reports = output.split(BODY).length - 1;
    const folder = job.isLeftInWorktree ? box.launches[0].cwd : box.project;
    assert.deepEqual([reports, read(folder, "index.js")], [job.reports ?? reports, data.good]);
    assert.ok(calls <= job.calls && output.length < (job.characters ?? Infinity), output);
    return [job.title, calls, output.length, output.length - reports * BODY.length].map(String);
  } finally {
    await box.dispose();
  }
}

// Side by side, because the night's job mostly waits for its limits.
const rows = await Promise.all(
  JOBS.filter(({ title }) => title.includes(Deno.args[0] ?? "")).map(measure),
);
console.log(formatTable([["job", "calls", "characters", "beside the reports"], ...rows]));
