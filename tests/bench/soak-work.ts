/**
 * `deno task soak:work [--rounds N] [--seed N]`: applies and undoes three runs in one project at
 * once, kills the commands at random moments, and checks that no byte is lost.
 */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { orUndefined } from "../../lib/errors.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { STAGING_PREFIX } from "../../lib/work/git/private-git.ts";
import { read, Sandbox, sleep } from "../support/sandbox.ts";
import { filesIn, inPlace, inWorktree, LINES, said } from "../support/work.ts";

const { values } = parseArgs({
  options: { rounds: { type: "string", default: "100" }, seed: { type: "string", default: "1" } },
});
const order = fc.record({
  action: fc.constantFrom("apply", "undo"),
  run: fc.nat(2),
  // Files change for only a moment, which a blow by the clock would seldom hit.
  blow: fc.constantFrom("none", "by the clock", "while files change", "while files change"),
  signal: fc.constantFrom("SIGKILL", "SIGINT"),
  afterMs: fc.nat(1500),
});
const rounds = await fc.sample(fc.noBias(fc.array(order, { minLength: 1, maxLength: 3 })), {
  seed: Number(values.seed),
  numRuns: Number(values.rounds),
});

const box = new Sandbox();
box.link("sed", findProgram("sed"));
const SHARED = Array.from({ length: 20 }, (_, at) => `shared/${at}`);
const own = (run) => Array.from({ length: 200 }, (_, at) => `own${run}/${at}`);
const names = [...SHARED, ...[0, 1, 2].flatMap(own)];
box.repository(Object.fromEntries(names.map((name) => [name, `${LINES}${name}\n`])));
for (const name of SHARED) box.write(name, `${LINES}uncommitted\n`);

/** Each run changes a line of the shared files and of its own, deletes one, and adds one. */
const WORDS = ["one", "one", "five"];
const scriptOf = (run) =>
  `sed -i s/${
    WORDS[run]
  }/run${run}/ shared/* own${run}/*; rm own${run}/0; echo ${run} > added${run}`;
const start = filesIn(box.project);
// The first two are rivals for one line.
const ids = [
  (await inWorktree(box, scriptOf(0))).id,
  (await inWorktree(box, scriptOf(1))).id,
  (await inPlace(box, scriptOf(2))).id,
];

function expectedWith(applied) {
  const files = { ...start };
  for (const run of applied) {
    for (const name of [...SHARED, ...own(run)]) {
      files[name] = files[name].replace(WORDS[run], `run${run}`);
    }
    delete files[`own${run}/0`];
    files[`added${run}`] = `${start[SHARED[0]].slice(0, 3)} ${run}\n`;
  }
  return files;
}

function isUnderWay() {
  const projects = join(box.state, "projects");
  return fs.existsSync(projects) &&
    fs.readdirSync(projects).some((name) =>
      fs.existsSync(join(projects, name, "transaction.json"))
    );
}

async function carryOut({ action, run, blow, signal, afterMs }) {
  const { child, ended } = box.start([action, ids[run]]);
  let isOver = false;
  ended.then(() => isOver = true);
  if (blow === "by the clock") await Promise.race([ended, sleep(afterMs)]);
  if (blow === "while files change") {
    while (!isOver && !isUnderWay()) await sleep(0);
    await sleep(afterMs % 10);
  }
  if (blow !== "none") orUndefined(() => child.kill(signal));
  const { code, stderr } = await ended;
  if (code === 1) assert.match(stderr, /conflicts in shared/);
  else assert.ok(code === 0 || blow !== "none", stderr);
  return code === null;
}

const counts = { commands: 0, killed: 0, halfWay: 0 };
for (const [round, orders] of rounds.entries()) {
  const killed = await Promise.all(orders.map(carryOut));
  counts.commands += orders.length;
  counts.killed += killed.filter(Boolean).length;
  if (isUnderWay()) counts.halfWay++;

  // The user goes on editing, also in a project that is half way through a change.
  const edited = SHARED[round % SHARED.length];
  box.write(edited, `${read(box.project, edited)}round ${round}\n`);
  start[edited] += `round ${round}\n`;

  await said(box, [round % 2 ? "apply" : "undo", ids[2]]);
  const found = filesIn(box.project);
  // A git that outlives its killed parent may write there once more. The next command deletes it.
  for (const name of Object.keys(found)) if (name.startsWith(STAGING_PREFIX)) delete found[name];
  const applied = [0, 1, 2].filter((run) => `added${run}` in found);
  assert.deepEqual(found, expectedWith(applied), `round ${round}: ${JSON.stringify(orders)}`);
  assert.deepEqual([applied.includes(2), isUnderWay()], [round % 2 === 1, false]);
}
for (const id of ids) await said(box, ["undo", id]);
assert.deepEqual(filesIn(box.project), start);
assert.ok(counts.halfWay > 0, "no command was killed half way: give more rounds");
await box.dispose();
console.log(
  `${counts.commands} commands, ${counts.killed} killed, ${counts.halfWay} rounds ended half way through a change`,
);
console.log(`${rounds.length} passed, 0 failed`);
