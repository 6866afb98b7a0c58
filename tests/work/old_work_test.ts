/** Runs as earlier releases left them. `write-fixture.ts` says what each of 0.2.0 did. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { exists, read } from "../support/sandbox.ts";
import {
  clean,
  failsWith,
  inPlace,
  LINES,
  resumed,
  said,
  sh,
  workTestHere,
} from "../support/work.ts";
import { readFixture, unpack } from "./fixture.ts";

const { runs, files } = readFixture("format-2-work.json");

/** Without the run that was cut short, which would be in the way. */
function unpackEnded(box) {
  unpack(
    box,
    Object.fromEntries(Object.entries(files).filter(([name]) => !name.includes(runs.cut))),
  );
}

workTestHere("a worktree of 0.2.0 is shown, kept, resumed, applied and undone", async (box) => {
  unpackEnded(box);
  box.write("../state/worktrees/" + runs.applied + "/tree/my próject/by-hand", "by hand\n");
  assert.match(
    await said(box, ["diff", runs.resumed, "--stat"]),
    /^\+1 -1 +a\n.* by-hand\n.* gone\n.* 3 files/,
  );
  await said(box, ["discard", runs.inPlace, "--force"]);
  assert.match(await clean(box), /^removed 1 run\nkept, with changes that were not applied/);
  const { id, work } = await resumed(
    box,
    { id: runs.resumed },
    "git log -1; grep mine b; echo third >> a",
  );
  assert.deepEqual([work.files, work.ignored], [["a", "by-hand", "gone"], ["own.log"]]);
  await said(box, ["apply", id]);
  assert.equal(
    read(box.project, "a"),
    `${LINES.replace("one", "first").replace("nine", "second")}third\n`,
  );
  await failsWith(box, ["discard", id], /only copy of your uncommitted changes to notes/);
  await said(box, ["undo", id]);
  assert.deepEqual([read(box.project, "a"), read(box.project, "notes")], [LINES, "mine\n"]);
});

workTestHere("a run in place of 0.2.0 is shown, kept, undone and applied", async (box) => {
  unpackEnded(box);
  assert.match(await said(box, ["diff", runs.inPlace]), /^-mine$[^]*b\/new/m);
  assert.match(await clean(box), new RegExp(`only copy .*: ${runs.inPlace}`));
  await said(box, ["undo", runs.inPlace]);
  assert.deepEqual([read(box.project, "b"), exists(box.project, "new")], ["1\nmine\n", false]);
  assert.match(await said(box, ["apply", runs.inPlace]), /added: new\nchanged: b\n/);
});

workTestHere("a run in place of 0.2.0 that was cut in its turn is undone", async (box) => {
  unpack(box, files);
  // Its pids are another machine's.
  const file = join(box.state, "records", runs.cut, "record.json");
  const record = JSON.parse(read(file));
  const supervisor = { ...record.supervisor, pid: 2 ** 22 + 1 };
  fs.writeFileSync(
    file,
    JSON.stringify({ ...record, supervisor, tree: { ...record.tree, root: null, known: [] } }),
  );
  await said(box, ["undo", runs.cut, "c", "draft"]);
  assert.deepEqual(["b", "c", "draft"].map((name) => read(box.project, name)), [
    "1\n",
    "1\n",
    "mine\n",
  ]);
});

workTestHere("an apply that 0.2.0 left half done is finished", async (box) => {
  unpackEnded(box);
  await said(box, ["diff", runs.inPlace]);
  const folder = join(box.state, "worktrees", runs.applied);
  const { base, snapshots } = JSON.parse(read(folder, "state.json"));
  const [first, last] = snapshots.map((files) => new Map([...base, ...files]));
  const changes = ["a", "gone"].map((path) => ({
    path,
    from: first.get(path),
    to: last.get(path),
  }));
  const { landings } = JSON.parse(read(folder, "ledger.json"));
  const ledger = { snapshot: 2, written: [], unmarked: [], landings: [...landings, changes] };
  const [project] = fs.readdirSync(join(box.state, "projects"));
  const journal = { action: "apply", runId: runs.resumed, folder, changes, ledger };
  fs.writeFileSync(join(box.state, "projects", project, "journal.json"), JSON.stringify(journal));
  fs.rmSync(join(box.project, "gone"));
  assert.match(await said(box, ["apply", runs.resumed]), /^finished the interrupted apply/);
  assert.match(read(box.project, "a"), /second/);
});

workTestHere("a resumed run in place of 0.2.0 knows the run that it continued", async (box) => {
  unpackEnded(box);
  // A copy of the run stands in for its resume.
  const id = runs.inPlace.replace(/.{6}$/, "abcdef");
  for (const area of ["records", "snapshots"]) {
    fs.cpSync(join(box.state, area, runs.inPlace), join(box.state, area, id), { recursive: true });
  }
  const file = join(box.state, "records", id, "record.json");
  const record = JSON.parse(read(file).replaceAll(runs.inPlace, id));
  const { sessionId, plan } = JSON.parse(read(box.state, "records", runs.inPlace, "record.json"));
  record.plan.resumes = { sessionId, originRun: plan.directory, runId: plan.id, tokens: null };
  fs.writeFileSync(file, JSON.stringify(record));
  assert.match(await said(box, ["undo", id]), new RegExp(`${plan.id}, which this one continued`));
});

workTestHere("a lost run of 0.1.0 is not said to be outside git", async (box) => {
  const [name, text] = Object.entries(readFixture("format-1.json"))
    .find(([name]) => name.endsWith("record.json"));
  const record = JSON.parse(text.replaceAll("SANDBOX", box.root));
  Object.assign(record.result, { outcome: "lost", exit_code: 1, changed_files: null });
  unpack(box, { [`state/${name}`]: JSON.stringify(record) });
  box.git("init");
  assert.match(await said(box, ["status", record.result.id]), /^changed: not recorded$/m);
});

workTestHere("a run in place of 0.2.0 is reviewed on its own files", async (box) => {
  unpackEnded(box);
  box.write("new", "edited since\n");
  await inPlace(box, "grep -x 1 new; test -f a", ["--review", runs.inPlace]);
});

workTestHere(
  "the resume of a run in place of 0.2.0 is reviewed with its first part",
  async (box) => {
    unpackEnded(box);
    const { id } = await resumed(box, { id: runs.inPlace }, "echo 2 > second");
    const { run } = await inPlace(box, "true", ["--review", id]);
    assert.match(read(run, "review.diff"), /b\/new$[^]*b\/second$/m);
  },
);

workTestHere("a worktree that 0.2.0 has freed is reviewed with dependencies", async (box) => {
  unpackEnded(box);
  sh(box, "echo node_modules >> .git/info/exclude; mkdir node_modules; echo 1 > node_modules/m");
  const file = join(box.state, "worktrees", runs.applied, "worktree.json");
  const freed = { ...JSON.parse(read(file)), copies: ["node_modules"], setup: "due" };
  fs.writeFileSync(file, JSON.stringify(freed));
  await inPlace(box, "test -f node_modules/m", ["--review", runs.resumed]);
});
