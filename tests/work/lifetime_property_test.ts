/** Random lives of one run's work: edits by the child, the check and the user, and every command. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import * as fc from "fast-check";
import { freeSpace, WorkFolder } from "../../lib/work/index.ts";
import { SEEDED } from "../support/module-test.ts";
import { readIfThere } from "../support/sandbox.ts";
import { filesIn, sh, workTest } from "../support/work.ts";
import { begin } from "./rig.ts";

const RUNS = Number(process.env.HARNESS_SUBAGENT_TEST_LIVES ?? 7);
const NAMES = ["a", "src/b", "untracked"];
const textOf = (name) => Array.from({ length: 12 }, (_, at) => `${name} ${at}\n`).join("");

const edits = fc.array(
  fc.record({
    file: fc.constantFrom(...NAMES),
    kind: fc.constantFrom("insert", "insert", "replace", "replace", "cut", "delete"),
    line: fc.nat(11),
  }),
  { minLength: 1, maxLength: 3 },
);
const stepOf = (...kinds) => fc.record({ kind: fc.constantFrom(...kinds), edits });
const during = fc.array(stepOf("turn", "check", "user", "user"), { maxLength: 3 });
const afterwards = fc.array(
  stepOf("apply", "apply", "merge", "undo", "undo", "user", "revert", "commit", "switch", "clean"),
  { minLength: 2, maxLength: 7 },
);

/** The child replaces a line that the user has not committed. */
const OVERWRITING = [[{ file: "a", kind: "replace", line: 0 }], [], [{ kind: "apply" }, {
  kind: "clean",
}]];

let written = 0;

/** Every line that it writes is unique, and begins with its author. */
function edit(folder, author, changes) {
  for (const { file, kind, line } of changes) {
    const path = join(folder, file);
    fs.mkdirSync(join(path, ".."), { recursive: true });
    const lines = readIfThere(path).split(/(?<=\n)/);
    lines.splice(
      line,
      kind === "insert" ? 0 : 1,
      ...kind === "cut" ? [] : [`${author}${++written}\n`],
    );
    if (kind === "delete") fs.rmSync(path, { force: true });
    else fs.writeFileSync(path, lines.join(""));
  }
}

const linesBy = (author, folder) =>
  new Set(Object.values(filesIn(folder)).join("\n").match(new RegExp(`${author}\\d+`, "g")));

async function live(box, seen, inWorktree, first, steps, commands) {
  sh(box, "git checkout -qf -B main start; git clean -fdq");
  box.write("untracked", textOf("untracked"));
  // The user's lines that the user has neither removed nor committed.
  const owed = new Set();
  const asUser = (act) => {
    const before = linesBy("user", box.project);
    act();
    const after = linesBy("user", box.project);
    for (const line of before) if (!after.has(line)) owed.delete(line);
    for (const line of after) if (!before.has(line)) owed.add(line);
  };
  const git = (script) => {
    asUser(() => sh(box, script));
    for (const line of sh(box, "git log --all -p").match(/user\d+/g) ?? []) owed.delete(line);
  };
  const missing = () => [...owed].filter((line) => !linesBy("user", box.project).has(line));

  asUser(() => edit(box.project, "user", first));
  const run = await begin(box, { inWorktree });
  for (
    const [at, { kind, edits }] of [{ kind: "turn", edits: first.toReversed() }, ...steps].entries()
  ) {
    if (kind === "user") asUser(() => edit(box.project, "user", edits));
    else if (kind === "check") await run.check(() => edit(run.cwd, "check", edits));
    else {
      if (at > 0) await run.workspace().beforeTurn();
      edit(run.cwd, "child", edits.map((each) => ({ ...each, line: (each.line * 5) % 12 })));
      await run.save();
    }
  }
  await run.leave();

  for (const { kind, edits } of commands) {
    if (kind === "user") asUser(() => edit(box.project, "user", edits));
    if (kind === "revert") git("git checkout -q .");
    if (kind === "commit") git("git add -A; git commit -qm Mine --allow-empty");
    if (kind === "switch") {
      git(`git add -A; git commit -qm Away --allow-empty; git checkout -qb b${++written} start`);
    }
    if (kind === "undo") seen.undone += (await run.undo()).changes.length > 0;
    if (kind === "apply" || kind === "merge") {
      const pending = inWorktree && await run.pending();
      const { changes, conflicts, unmerged } = await run.apply({ merge: kind === "merge" });
      const brings = [...changes, ...conflicts, ...unmerged];
      if (inWorktree) assert.equal(pending.length > 0, brings.length > 0, "diff and apply differ");
      if (inWorktree) assert.equal(linesBy("check", box.project).size, 0);
      seen.applied += changes.length > 0;
    }
    if (kind === "clean") {
      const reason = await run.reasonToKeep();
      if (reason && inWorktree) await freeSpace(await run.open(), reason === "unapplied");
      if (reason) continue;
      new WorkFolder(run.site).remove();
      seen.cleaned++;
      return assert.deepEqual(missing(), [], "clean deleted the only copy");
    }
  }
  if (missing().length === 0) return;
  assert.ok(await run.reasonToKeep(), "clean would delete the only copy");
  await run.undo({ merge: true });
  assert.deepEqual(missing(), [], "undo cannot restore them");
  seen.restored++;
}

for (const inWorktree of [true, false]) {
  const where = inWorktree ? "in a worktree" : "in place";
  workTest(`${where}, the user's lines survive or can be restored`, async (box) => {
    box.repository({ a: textOf("a"), "src/b": textOf("b") });
    box.git("tag", "start");
    const seen = { applied: 0, undone: 0, cleaned: 0, restored: 0 };
    const property = fc.asyncProperty(
      edits,
      during,
      afterwards,
      (...life) => live(box, seen, inWorktree, ...life),
    );
    await fc.assert(property, {
      ...SEEDED,
      numRuns: RUNS,
      endOnFailure: true,
      examples: [OVERWRITING],
    });
    assert.ok(seen.applied > 0 && seen.undone > 0 && seen.restored > 0, JSON.stringify(seen));
  });
}
