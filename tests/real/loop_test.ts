/** Fix rounds, reviews, messages and schemas, as the model behind a real CLI sees them. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually, exists, read } from "../support/sandbox.ts";
import { MODELS, realTest } from "./real-test.ts";

const DONE = { text: "VERDICT — DONE" };

for (const name of Object.keys(MODELS)) {
  realTest(name, "sees a failed check in a fix round, as text", async ({ box, model, task }) => {
    box.write("private.txt", "PRIVATE-CONTENT");
    box.write("said", `not ok 1 - THE-FAILURE in @private.txt and @${box.project}/private.txt \n`);
    model.steps = [DONE, { write: [join(box.project, "fixed"), "x\n"] }, DONE];
    const check = "test -e fixed || { cat said; exit 1; }";
    const { verify, usage } = await task(["--verify", check, "--fix-rounds", "2"]);
    assert.deepEqual([verify.exit_code, verify.rounds, usage.input_tokens], [0, 1, 300]);
    assert.match(model.requests[1], /FIRST-PROMPT.*The check failed.*THE-FAILURE/s);
    assert.doesNotMatch(model.requests[1], /PRIVATE-CONTENT/);
  });

  realTest(name, "sees the diff in a review, and may then fix", async ({ box, model, task }) => {
    box.repository({ a: "old\n" });
    box.write("a", "THE-CHANGE\n");
    model.steps = [{ text: "VERDICT — REQUEST CHANGES" }];
    const { id } = await task(["--review", "HEAD"]);
    assert.match(model.requests[0], /-old\\n\+THE-CHANGE/);
    model.steps = [{ write: [join(box.project, "b"), "mended\n"] }, DONE];
    await box.json(["resume", id, "--write", "--effort", "low", "--task", "Fix it"]);
    assert.equal(read(box.project, "b"), "mended\n");
    assert.match(model.requests.at(-1), /"effort":"low"/);
  });

  realTest(name, "is told something in the middle of a command", async ({ box, model, task }) => {
    model.steps = [{ shell: "cat note" }, { shell: "touch started; sleep 91" }, DONE];
    box.write("note", "EARLIER-WORK");
    const { id } = await task(["--wait", "0"], 75);
    await eventually(() => exists(box.project, "started"));
    assert.match((await box.run(["tell", id, "THE-MESSAGE"])).stdout, /^delivered/);
    assert.equal((await box.json(["wait", id])).verdict, "DONE");
    assert.match(model.requests.at(-1), /FIRST-PROMPT.*EARLIER-WORK.*run in part.*THE-MESSAGE/s);
  });

  realTest(name, "repairs a value that does not fit the schema", async ({ box, model, task }) => {
    box.write("schema.json", '{"type": "array", "items": {"type": "integer"}}');
    model.steps = [{ text: '["one"]' }, { text: "[1]" }];
    assert.deepEqual((await task(["--read-only", "--schema", "schema.json"])).data, [1]);
    assert.match(model.requests[1], /\/0 must be integer/);
  });
}

/** codex offers its search only with OpenAI's own provider, so it is shown just to take the flag. */
const WEB_TOOL = { claude: '"name":"WebFetch"', grok: '"name":"web_fetch"' };
const READS = {
  claude: (file_path) => ({ call: ["Read", { file_path }] }),
  codex: (path) => ({ shell: `cat '${path}'` }),
  grok: (target_file) => ({ call: ["read_file", { target_file }] }),
};

for (const name of Object.keys(READS)) {
  realTest(
    name,
    "gets the web and another folder when asked",
    async ({ box, model, task, save }) => {
      const notes = join(box.home, "notes");
      save("notes/old", "THE-NOTE");
      const steps =
        () => [READS[name](join(notes, "old")), { write: [join(notes, "new"), "x\n"] }, DONE];
      model.steps = [DONE];
      await task(["--read-only"]);
      const hasWeb = () => name in WEB_TOOL && model.requests.at(-1).includes(WEB_TOOL[name]);
      assert.equal(hasWeb(), false);
      for (const mode of [["--read-only"], []]) {
        model.steps = steps();
        await task([...mode, "--web", "--add-dir", notes]);
        assert.equal(hasWeb(), name in WEB_TOOL);
        assert.match(model.requests.at(-1), /THE-NOTE/);
        assert.equal(exists(notes, "new"), mode.length === 0);
      }
    },
  );
}
