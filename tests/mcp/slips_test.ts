/** The slips that models make: repeated calls, arguments left out, and arguments filled in. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { descendsFromARun } from "../../lib/operations/nesting.ts";
import { configure, testHere, toolsHere } from "../support/in-process.ts";
import { idIn } from "../support/mcp-client.ts";
import { NEEDS } from "../support/test.ts";

const waitsForGo = async (cli) => {
  cli.init();
  cli.signal("working");
  await cli.until("go");
  cli.succeed();
};

testHere("a repeated launch follows the run that goes on", async (box, mcp) => {
  box.stub("codex", waitsForGo);
  const brief = (text) => (box.write("task.md", text), { task: null, brief: "task.md" });
  const first = await mcp.spawn({ backend: "codex", wait: "0" });
  const again = await mcp.spawn({ wait: "1s", backend: "codex", ...brief("Fix it") });
  assert.match(again, new RegExp(`^running .*${idIn(first)}[^]*nothing new was started`));
  const other = await mcp.spawn({ backend: "codex", wait: "0", ...brief("Another task") });
  assert.notEqual(idIn(other), idIn(first));
  box.signal("go");
  await mcp.call("wait", { runs: [idIn(first), idIn(other)] });
  assert.notEqual(idIn(await mcp.spawn({ backend: "codex" })), idIn(first));
  assert.equal(box.launches.length, 3);
});

testHere("last and relative paths follow the launch, not the server's folder", async (box) => {
  box.stub("codex");
  const { id: older } = await box.task("codex");
  const project = join(box.root, "other");
  fs.mkdirSync(project);
  fs.writeFileSync(join(project, "more.md"), "The other's task");
  box.write("more.md", "The first's task");
  const mcp = await toolsHere(box, { cwd: box.project });
  const run = idIn(await mcp.spawn({ backend: "codex", project }));
  assert.equal(idIn(await mcp.call("status", { run: "last" })), run);
  const resumed = idIn(await mcp.call("resume", { run: older, brief: "more.md" }));
  assert.equal((await box.json(["status", resumed])).title, "The first's task");
  assert.match(await mcp.spawn({ backend: "codex", run }, { fails: true }), /call resume$/);
});

testHere("arguments that are only filled in leave the settings alone", async (box, mcp) => {
  box.repository({ "a.txt": "one\n" });
  box.stub("codex", (cli) => (cli.write("a.txt", "two\n"), cli.succeed()));
  configure(box, "worktree = maybe\n");
  assert.match(await mcp.spawn({}, { fails: true }), /config.toml/);
  configure(box, 'model = "Astra"\nworktree = true\n');
  const summary = await mcp.spawn({ worktree: false, model: [], backend: "", timeout: "" });
  assert.match(summary, /^apply: /m);
  const run = idIn(summary);
  assert.match(await mcp.call("diff", { run, stat: "true", paths: '["a.txt"]' }), /in 1 file$/);
  assert.equal(await mcp.call("diff", { run, paths: ["b.txt"] }), "no changes in b.txt");
}, NEEDS.git);

testHere("a blank verify keeps the user's check, and none turns it off", async (box, mcp) => {
  box.stub("codex", (cli) => cli.succeed());
  configure(box, 'model = "Astra"\nverify = "exit 3"\n');
  assert.match(await mcp.spawn({ verify: "" }), /^check: FAILED/m);
  assert.doesNotMatch(await mcp.spawn({ verify: "none" }), /^check:/m);
});

testHere("a schema needs no file", async (box, mcp) => {
  box.stub("codex", (cli) => cli.succeed('{"n": 1}'));
  const schema = { type: "object", required: ["n"] };
  for (const given of [schema, JSON.stringify(schema)]) {
    const run = idIn(await mcp.spawn({ backend: "codex", schema: given }));
    assert.deepEqual((await box.json(["status", run])).data, { n: 1 });
  }
  const broken = await mcp.spawn({ backend: "codex", schema: "{type" }, { fails: true });
  assert.match(broken, /^the schema is not JSON/);
});

testHere("wait names a record that it cannot read", async (box, mcp) => {
  box.stub("codex");
  const { id } = await box.task("codex");
  fs.writeFileSync(join(box.state, "records", id, "record.json"), "{");
  assert.match(await mcp.call("wait", { all: true }), new RegExp(`skipped damaged records: ${id}`));
});

testHere(
  "without a list of processes, a caller may be the child of any run that goes on",
  async (box) => {
    box.stub("codex", waitsForGo);
    const host = { env: {}, home: box.state, cwd: box.project };
    const ask = () => descendsFromARun(host, () => Promise.reject(new Error("no ps")));
    await box.task("codex", ["--wait", "0"], 75);
    assert.equal(await ask(), undefined);
    box.signal("go");
    await box.json(["wait", "last"]);
    assert.equal(await ask(), false);
  },
);
