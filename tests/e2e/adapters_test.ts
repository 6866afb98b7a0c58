/** Where a CLI needs more than a command line. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { configure, testHere } from "../support/in-process.ts";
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

testHere("claude's fallback from auto mode holds for the run's later turns", async (box) => {
  box.stub("claude", async (cli) => {
    if (cli.flags["--permission-mode"] !== "auto") return cli.succeed();
    cli.emit({ type: "system", subtype: "init", permissionMode: "default" });
    await cli.hang();
  });
  await box.task("claude", ["--verify", "exit 1", "--fix-rounds", "2"], 1);
  const modes = box.launches.map(({ flags }) => flags["--permission-mode"]);
  assert.deepEqual(modes, ["auto", "acceptEdits", "acceptEdits", "acceptEdits"]);
});

testHere("a read-only run keeps the arguments that restrict, and names the others", async (box) => {
  box.stub("codex");
  const args = ["-c", "model_provider=company", "-s", "danger-full-access"];
  configure(box, `[clis.codex]\nargs = ${JSON.stringify(args)}\n`);
  const { warnings } = await box.task("codex", ["--read-only"]);
  assert.match(box.launches[0].args.join(" "), /^exec -c model_provider=company -s read-only /);
  assert.deepEqual(warnings, [
    "a read-only run leaves out these of [clis.codex] args: -s danger-full-access",
  ]);
});

testHere("a read-only run is refused if it cannot keep a restriction", async (box) => {
  const refused = (name, message) => {
    box.stub(name);
    return box.refused(["--backend", name, "--read-only", "--task", "x"], message);
  };
  configure(box, '[clis.claude]\nargs = ["--settings", "mine.json"]\n');
  await refused("claude", /cannot add to the file "mine.json"/);
  box.write(".gemini/settings.json", '{"security":{"auth":{"selectedType":"vertex-ai"}}}');
  await refused("gemini", /cannot keep the choice of login/);
  box.write("opencode.json", '{"provider":{"own":{"npm":"file:///own.js"}}}');
  await refused("opencode", /does not load the provider "file:/);
  box.write("opencode.json", "{}");
  box.write(".opencode/agents/build.md", "---\npermission:\n  read:\n    secret: deny\n---\n");
  await refused("opencode", /cannot keep the rules for reading/);
});

testHere(
  "without a model, the user is to be asked; muse gets one that does not train",
  async (box) => {
    for (const name of ["codex", "muse"]) box.stub(name);
    await box.refused(["--task", "x"], /ask the user .*\(installed: codex, muse\)/);
    await box.task("muse");
    assert.equal(box.launches[0].flags["--model"], "muse-wonder-1.0");
  },
);

testHere("gemini's closed login names the ways on, and a silent copilot its logs", async (box) => {
  box.stub("gemini", (cli) => {
    cli.err(
      "Error authenticating: IneligibleTierError: This client is no longer supported.\n" +
        "    at throwIneligibleOrProjectIdError (file:///chunk.js:1:1)\n" +
        "An unexpected critical error occurred:IneligibleTierError: This client is no longer supported.\n",
    );
    cli.exit(1);
  });
  const { outcome, evidence } = await box.task("gemini", [], 1);
  assert.equal(outcome, "auth");
  assert.match(evidence, /set GEMINI_API_KEY .* or use agy/);
  box.stub("copilot", (cli) => cli.exit(1));
  assert.ok(
    (await box.task("copilot", [], 1)).evidence.endsWith(join(box.home, ".copilot", "logs")),
  );
});
