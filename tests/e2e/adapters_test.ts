/** Where gemini, opencode and copilot need more than a command line. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { exists } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

test("one call mixes CLIs that serve the same model, and each resumes as it was named", async (box) => {
  for (const name of ["codex", "opencode", "copilot"]) box.stub(name);
  const models = ["gpt-6-sol", "opencode:openai/gpt-6-sol", "copilot:gpt-6-sol"];
  const named = models.flatMap((model) => ["--model", model]);
  const results = await box.json([...named, "--read-only", "--task", "x"]);
  assert.deepEqual(results.map(({ backend, model }) => `${backend}:${model}`), [
    "codex:gpt-6-sol",
    ...models.slice(1),
  ]);
  const { run, session_id } = results[1];
  const next = box.folder("next");
  for (const file of ["session-id", "session.json"]) {
    fs.copyFileSync(join(run, file), join(next, file));
  }
  await box.json(["--model", models[1], "--run", next, "--resume-id", session_id, "--task", "x"]);
});

test("gemini is refused a path that it would split, and gets no bare @", async (box) => {
  box.stub("gemini");
  const task = ["--model", "Gemini", "--task", "Mail a@b.c about @types/node @ noon"];
  for (const flag of ["--run", "--add-dir"]) {
    await box.refused([...task, "--read-only", flag, box.folder("a,b")], /no comma/);
  }
  await box.json(task);
  assert.match(box.launches[0].prompt, /Mail a\\@b\.c about \\@types\/node @ noon[^]*exact text/);
});

test("gemini starts anew for a message that comes before its first answer", async (box) => {
  box.stub("gemini", async (cli) => {
    if (cli.prompt.includes("THE-MESSAGE")) return cli.succeed();
    cli.init();
    await cli.hang();
  });
  const { id } = await box.task("gemini", ["--wait", "0"], 75);
  await box.run(["tell", id, "THE-MESSAGE"]);
  const { session_id } = await box.json(["wait", id]);
  const { flags, prompt } = box.launches[1];
  assert.deepEqual([flags["--session-id"], flags["--resume"]], [session_id, undefined]);
  assert.match(prompt, /Fix it[^]*THE-MESSAGE/);
});

test("opencode never picks a model by itself, nor drops an effort", async (box) => {
  const listing = 'own/m\n{\n  "variants": { "low": {} }\n}\n';
  box.stub("opencode", undefined, {
    replies: { "debug config": { out: "{}" }, "models --verbose": { out: listing } },
  });
  const task = ["--backend", "opencode", "--task", "x"];
  await box.refused(task, /no model of your choice.*--model opencode:/);
  assert.match((await box.json(["health", "opencode", "--live"], 1))[0].fix, /no model of your/);
  await box.refused([...task, "--model", "own/m", "--effort", "high"], /use one of low$/m);
  const state = box.folder("home", ".local", "state", "opencode");
  fs.writeFileSync(join(state, "model.json"), '{"recent":[{"providerID":"own","modelID":"m"}]}');
  await box.json(task);
  await box.refused(task, /is not a JSON object/, { env: { OPENCODE_CONFIG_CONTENT: "{" } });
});

test("opencode is stopped at once when it falls back to its writing agent", async (box) => {
  box.stub("opencode", async (cli) => {
    cli.err(
      '\x1b[93m! \x1b[0m agent "harness-subagent" not found. Falling back to default agent\n',
    );
    cli.init();
    cli.say("Editing.");
    await cli.sleep(8000);
    cli.write("edited", "");
  });
  const { evidence } = await box.task("opencode", ["--read-only"], 1);
  assert.match(evidence, /did not take our permissions/);
  assert.equal(exists(box.project, "edited"), false);
});

test("copilot's reset date is UTC, whatever the local zone", async (box) => {
  box.stub("copilot", (cli) =>
    cli.fail(
      "You've reached your weekly rate limit. Please wait for your limit to reset on " +
        "January 2, 2099 at 6:41 PM or switch to auto model to continue.",
    ));
  const { reset_at } = await box.task("copilot", [], 1, { env: { TZ: "Asia/Tokyo" } });
  assert.equal(reset_at, "2099-01-02T18:41:00Z");
});

test("read-only is refused outside git while something that could write stays on", async (box) => {
  box.stub("copilot", undefined, { replies: { "--headless": { code: 1 } } });
  await box.refused(["--backend", "copilot", "--read-only", "--task", "x"], /failed to list/);
  box.stub("opencode");
  fs.writeFileSync(join(box.folder("home", ".config", "opencode", "tools"), "mine.js"), "");
  await box.refused(["--backend", "opencode", "--read-only", "--task", "x"], /custom tools/);
});
