import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import * as fc from "fast-check";
import { SEEDED } from "../support/module-test.ts";
import { filesIn, sh, workTest } from "../support/work.ts";
import { caseTest } from "./case-ignoring-disk.ts";
import { begin } from "./rig.ts";

const NAMES = ["a", "b", "src/c", "src/d", "e f", "ü"];
const RUNS = Number(process.env.HARNESS_SUBAGENT_TEST_MERGES ?? 10);

const edit = fc.record({
  file: fc.constantFrom(...NAMES),
  kind: fc.constantFrom("replace", "replace", "insert", "cut", "rename", "chmod", "delete", "add"),
  line: fc.nat(19),
  // Few words, so that both sides sometimes make the same change.
  word: fc.constantFrom("x", "y"),
});
const edits = fc.array(edit, { minLength: 1, maxLength: 5 });

const CONFLICT = ["x", "y"].map((word) => [{ file: "a", kind: "replace", line: 0, word }]);

const textOf = (name) =>
  Array.from({ length: 20 }, (_, at) => `${name.repeat(9)} ${at}\n`).join("");

function make(folder, changes) {
  const places = new Map(NAMES.map((name) => [name, join(folder, name)]));
  for (const { file, kind, line, word } of changes) {
    const path = places.get(file);
    if (kind === "add") fs.writeFileSync(join(folder, `new-${line % 2}`), textOf(word));
    else if (!fs.existsSync(path)) continue;
    else if (kind === "delete") fs.rmSync(path);
    else if (kind === "chmod") fs.chmodSync(path, fs.statSync(path).mode ^ 0o111);
    else if (kind === "rename") {
      places.set(file, join(folder, `${file}-${word}`));
      fs.renameSync(path, places.get(file));
    } else {
      const lines = fs.readFileSync(path, "utf8").split(/(?<=\n)/);
      lines.splice(line, kind === "insert" ? 0 : 1, ...kind === "cut" ? [] : [`${word} ${line}\n`]);
      fs.writeFileSync(path, lines.join(""));
    }
  }
}

/** The files after `git merge`, or `undefined` if it conflicts. */
function gitsMerge(box, ours, theirs) {
  const folder = join(box.project, "..", "oracle");
  fs.rmSync(folder, { recursive: true, force: true });
  sh(box, `git clone -q . '${folder}'; git -C '${folder}' tag base`);
  for (const [name, changes] of Object.entries({ theirs, ours })) {
    sh(box, `git checkout -qb ${name} base`, folder);
    make(folder, changes);
    sh(box, `git add -A; git commit -qm ${name} --allow-empty`, folder);
  }
  const merge = spawnSync("/bin/sh", ["-c", "git merge -q theirs"], { cwd: folder, env: box.env });
  return merge.status === 0 ? filesIn(folder) : undefined;
}

async function agreesWithGit(box, runs) {
  box.repository(Object.fromEntries(NAMES.map((name) => [name, textOf(name)])));
  const seen = { merged: 0, conflicts: 0 };
  const property = fc.asyncProperty(edits, edits, async (ours, theirs) => {
    sh(box, "git reset -q --hard; git clean -fdq");
    const run = await begin(box, { inWorktree: true });
    make(run.cwd, theirs);
    await run.save();
    make(box.project, ours);
    const [before, expected] = [filesIn(box.project), gitsMerge(box, ours, theirs)];
    const { isWritten } = await run.apply();
    assert.deepEqual([isWritten, filesIn(box.project)], [
      expected !== undefined,
      expected ?? before,
    ]);
    seen[isWritten ? "merged" : "conflicts"]++;
    if (!isWritten) return;
    const again = await run.apply();
    assert.deepEqual([again.isWritten, again.changes], [true, []]);
    await run.undo();
    assert.deepEqual(filesIn(box.project), before);
  });
  await fc.assert(property, { ...SEEDED, numRuns: runs, examples: [CONFLICT] });
  assert.ok(seen.merged > runs / 4 && seen.conflicts > runs / 20, JSON.stringify(seen));
}

async function undoesInPlace(box, runs) {
  box.repository(Object.fromEntries(NAMES.map((name) => [name, textOf(name)])));
  const gitCommand = fc.constantFrom("true", "git stash -qu", "git add -A", "git reset -q --hard");
  const property = fc.asyncProperty(edits, gitCommand, edits, async (mine, command, theirs) => {
    sh(box, "git reset -q --hard; git clean -fdq");
    make(box.project, mine);
    const before = filesIn(box.project);
    const run = await begin(box, { inWorktree: false });
    sh(box, command);
    make(box.project, theirs);
    const after = filesIn(box.project);
    await run.save();
    await run.leave();
    await run.undo();
    assert.deepEqual(filesIn(box.project), before);
    await run.apply();
    assert.deepEqual(filesIn(box.project), after);
  });
  await fc.assert(property, { ...SEEDED, numRuns: runs });
}

const PROPERTIES = {
  "apply agrees with git's own merge, and undo restores every byte": agreesWithGit,
  "undo takes any run in place back, and apply redoes it, byte for byte": undoesInPlace,
};

for (const [name, property] of Object.entries(PROPERTIES)) {
  workTest(name, (box) => property(box, RUNS));
  caseTest(`where case is ignored, ${name}`, (box) => property(box, RUNS / 2));
}
