/** The real claude, codex and grok, driven through the product against a scripted model. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { listProcesses } from "../../lib/system/process-table.ts";
import { reportPathIn } from "../support/mock-model.ts";
import { KEY_VARIABLE } from "../support/real-clis.ts";
import { eventually, exists, read } from "../support/sandbox.ts";
import { epochIn, MODELS, PIXEL, realTest, unknownSession } from "./real-test.ts";

const report = (text) => (body) => ({ write: [reportPathIn(body), text] });

for (const name of Object.keys(MODELS)) {
  realTest(
    name,
    "writes its report by a tool call, and resumes with its history",
    async ({ box, model, task }) => {
      model.steps = [report("VERDICT — written\n"), { text: "FIRST-ANSWER" }, {
        text: "VERDICT — resumed",
      }];
      const first = await task(["--effort", "high"]);
      assert.deepEqual([first.verdict, read(first.run, "capture-status.txt")], [
        "written",
        "ok-report\n",
      ]);
      assert.equal(read(first.run, "stdout.md"), "FIRST-ANSWER");
      assert.match(model.requests[0], /"effort":"high"/);
      assert.doesNotMatch(model.requests[0], /"name":"(spawn_agent|spawn_subagent|Agent|Task)"/);
      assert.deepEqual(fs.readdirSync(box.project), []);

      const second = await box.json(["resume", first.id, "--task", "SECOND-PROMPT"]);
      assert.deepEqual([second.verdict, second.session_id], ["resumed", first.session_id]);
      assert.match(model.requests.at(-1), /FIRST-PROMPT.*FIRST-ANSWER.*SECOND-PROMPT/);
      const tokens = (
        { usage },
      ) => [usage.input_tokens, usage.cached_input_tokens, usage.output_tokens];
      assert.deepEqual([tokens(first), tokens(second)], [[200, 60, 40], [100, 30, 20]]);
    },
  );

  realTest(
    name,
    "fails on an unknown session, and asks the model nothing",
    async ({ box, model }) => {
      const result = await box.task(name, unknownSession(box, name), 1);
      assert.deepEqual([result.outcome, model.requests], ["failed", []]);
      assert.match(result.evidence, /has no session/);
    },
  );

  realTest(
    name,
    "is healthy with a key, and reads as logged out without",
    async ({ box, model, task }) => {
      model.steps = [{ text: "VERDICT — ok" }];
      const [row] = await box.json(["health", name, "--live"]);
      assert.deepEqual([row.login, row.live], ["logged-in", "reported"]);
      await box.json(["models", "--refresh"]);
      assert.ok(
        JSON.parse(read(box.state, "catalogue.json")).models.some(({ cli }) => cli === name),
      );

      delete box.env[KEY_VARIABLE[name]];
      assert.equal((await box.json(["health", name], 1))[0].login, "not-logged-in");
      assert.equal((await task([], 1)).outcome, "auth");
    },
  );

  realTest(name, "stops at a billing error", async ({ model, task }) => {
    model.steps = [{ billing: true, repeats: true }];
    const result = await task([], 1);
    assert.deepEqual([result.outcome, read(result.run, "capture-status.txt")], [
      "billing",
      "usage-limit\n",
    ]);
  });

  realTest(
    name,
    "leaves no process when cancelled in a command, and then resumes",
    async ({ box, model, task }) => {
      model.steps = [{ shell: "touch started; sleep 91" }];
      const { id } = await task(["--wait", "0"], 75);
      await eventually(() => exists(box.project, "started"));
      const marked = async () =>
        (await listProcesses(`HARNESS_SUBAGENT_MARK=${box.record(id).tree.mark}`)).filter((row) =>
          row.marked
        );
      assert.ok((await marked()).length >= 2);
      await box.run(["cancel", id]);
      assert.deepEqual([await marked(), fs.readdirSync(box.project)], [[], ["started"]]);
      model.steps = [{ text: "VERDICT — resumed" }];
      await box.json(["resume", id]);
      assert.match(model.requests.at(-1), /FIRST-PROMPT/);
    },
  );

  realTest(
    name,
    "reaches the project from a worktree only through apply",
    async ({ box, model, task }) => {
      box.repository({ old: "1\n" });
      model.steps = [
        (body) => ({ write: [`${/You work in (.+?), a git/.exec(body)[1]}/by-tool`, "x\n"] }),
        { shell: "echo x > by-shell" },
        report("VERDICT — edited\n"),
      ];
      const { id, changed_files } = await task(["--worktree"]);
      assert.deepEqual([changed_files, box.git("status", "--porcelain")], [
        ["by-shell", "by-tool"],
        "",
      ]);
      await box.run(["apply", id]);
      assert.equal(box.git("status", "--porcelain"), "?? by-shell\n?? by-tool\n");
    },
  );
}

for (const name of ["claude", "codex"]) {
  realTest(
    name,
    "is resumed after a limit, and the model sees the first prompt",
    async ({ model, task }) => {
      // codex prints no seconds, so a time in the last minute keeps the wait short.
      model.steps = [
        () => ({ resetsAt: epochIn(name === "codex" ? -60 : 2) }),
        report("VERDICT — after\n"),
      ];
      const result = await task();
      assert.deepEqual([result.verdict, read(result.run, "last.md")], [
        "after",
        "VERDICT — after\n",
      ]);
      assert.match(model.requests[1], /FIRST-PROMPT.*A usage limit interrupted you/);
      assert.ok(exists(read(result.run, "wait-run.txt").trim(), "events.jsonl"));
    },
  );
}

realTest("grok", "stops at a limit, and resumes later", async ({ box, model, task }) => {
  model.steps = [{ resetsAt: epochIn(60), repeats: true }];
  const result = await task([], 1);
  assert.deepEqual([result.outcome, result.reset_at], ["usage-limit", null]);
  model.steps = [{ text: "VERDICT — later" }];
  assert.equal((await box.json(["resume", result.id])).verdict, "later");
  assert.match(model.requests.at(-1), /FIRST-PROMPT/);
});

realTest("codex", "gets an image whose name holds a comma", async ({ box, model, task }) => {
  box.write("a,b.png", PIXEL);
  model.steps = [{ text: "VERDICT — seen" }];
  await task(["--image", "a,b.png"]);
  assert.match(model.requests[0], /data:image\/png;base64/);
});
