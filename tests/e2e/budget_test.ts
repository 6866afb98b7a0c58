/** `--max-usd` and `--max-tokens`. A stub's turn counts 90 tokens: 100 in, 30 of them cached, 20 out. */
import assert from "node:assert/strict";
import { testHere } from "../support/in-process.ts";
import { exists } from "../support/sandbox.ts";

/** As grok, which shows each request's tokens in its stream. */
async function spendThrice(cli) {
  cli.init();
  cli.write("half-done", "");
  const usage = { input_tokens: 70, cache_read_input_tokens: 30, output_tokens: 20 };
  const content = [{ type: "tool_use", name: "read_file" }];
  for (const id of ["a", "a", "b", "c"]) {
    cli.emit({ type: "assistant", message: { id, content, usage } });
  }
  await cli.hang();
}

testHere("a cap stops a turn, keeps its work and usage, and is new for a resume", async (box) => {
  box.stub("grok", [spendThrice, (cli) => cli.succeed()]);
  const stopped = await box.task("grok", ["--model", "grok-4.7", "--max-usd", "0.0009"], 1);
  assert.deepEqual([stopped.outcome, stopped.evidence, stopped.caps_kept], [
    "over-budget",
    "$0.00096 was used, of $0.0009 (--max-usd)",
    ["usd"],
  ]);
  const { input_tokens, cost_estimated, cost_is_upper_bound } = stopped.usage;
  assert.deepEqual([input_tokens, cost_estimated, cost_is_upper_bound], [300, true, true]);
  assert.ok(exists(box.project, "half-done"));
  const resumed = await box.json(["resume", stopped.id]);
  assert.deepEqual([resumed.session_id, resumed.caps_kept], [stopped.session_id, ["usd"]]);
});

testHere("a cap stops a turn whose tool calls do not show", async (box) => {
  box.stub("grok", async (cli) => {
    const message = { content: [], usage: { output_tokens: 90 } };
    for (;; await cli.sleep(150)) cli.emit({ type: "assistant", message });
  });
  assert.equal((await box.task("grok", ["--max-tokens", "100"], 1)).outcome, "over-budget");
});

testHere("a cap covers all turns, and says if it was checked only between them", async (box) => {
  box.stub("codex");
  const rounds = ["--verify", "exit 1", "--fix-rounds", "5"];
  const both = ["--max-tokens", "150", "--max-usd", "1"];
  const { outcome, warnings, caps_kept } = await box.task("codex", [...rounds, ...both], 1);
  assert.deepEqual([outcome, box.launches.length, caps_kept], ["over-budget", 2, ["tokens"]]);
  assert.match(warnings.join(), /cap could only be checked between turns/);
  // An answer that is paid for is kept.
  const answered = await box.task("codex", ["--max-tokens", "1"]);
  assert.match(answered.warnings.join(), /ended over the cap: 90 tokens were used, of 1 /);
});

testHere("a cap that cannot be kept is refused, with what would work", async (box) => {
  for (const name of ["codex", "cursor"]) box.stub(name);
  const task = (name, ...cap) => ["--backend", name, "--task", "x", ...cap];
  await box.refused(
    task("codex", "--max-usd", "1"),
    /price of codex's default model .*--max-tokens/,
  );
  await box.refused(
    task("cursor", "--max-tokens", "1k"),
    /cursor shows no usage .*--timeout.* codex/,
  );
});

testHere("cached tokens have their own price where the vendor gives one", async (box) => {
  box.stub("claude", (cli) => {
    const usage = { input_tokens: 0, cache_read_input_tokens: 1e6, output_tokens: 0 };
    cli.emit({ type: "result", result: "VERDICT — DONE", usage });
  });
  const { usage } = await box.task("claude", ["--model", "Opus 5.6"]);
  assert.deepEqual([usage.cost_usd, usage.cost_is_upper_bound], [0.2, false]);
});
