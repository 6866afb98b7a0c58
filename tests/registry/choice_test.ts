import assert from "node:assert/strict";
import { withBuiltIns } from "../../lib/registry/catalogue.ts";
import { resolveChoice } from "../../lib/registry/choice.ts";
import { spokenNames } from "../../lib/registry/model-names.ts";
import { BUILT_IN_MODELS } from "../../lib/registry/model-table.ts";
import { modelSchema } from "../../lib/registry/model.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("registry");
const choose = (model, backend, effort) =>
  resolveChoice({ model, backend, effort }, BUILT_IN_MODELS);

test("spoken names resolve in any case and spacing; a family means its newest", () => {
  const names = {
    "Astra": "gpt-6.3-astra",
    "GPT-6  astra": "gpt-6-astra",
    "5.6 Luna": "gpt-5.6-luna",
    " OPUS ": "claude-opus-5-6",
    "opus5.5": "claude-opus-5-5",
    "Claude Opus 5": "claude-opus-5",
    "grok": "grok-4.7",
    "Grok 4.7 Fast": "grok-4.7-build-fast",
    "Muse": "muse-wonder-1.0",
    "wonder full": "muse-wonder-full-1.0",
    "spark": "muse-spark-1.3",
    "Gemini Pro": "gemini-3.1-pro-preview",
    "gemini 3.8 flash": "gemini-3.8-flash",
  };
  for (const [name, id] of Object.entries(names)) assert.equal(choose(name).model, id, name);
});

test("the table is valid, and every name that it shows leads to its model", () => {
  for (const model of BUILT_IN_MODELS) {
    const names = spokenNames(modelSchema.parse(model), BUILT_IN_MODELS);
    assert.deepEqual([...new Set([...names, model.id].map((name) => choose(name).model))], [
      model.id,
    ]);
  }
});

test("with a backend, an unlisted id is passed on unless it is another CLI's", () => {
  assert.equal(choose("gpt-9-nova", "codex").model, "gpt-9-nova");
  assert.equal(choose("claude-opus-5-5[1m]", "claude").model, "claude-opus-5-5[1m]");
  assert.equal(choose("claude-opus-5", "Antigravity").model, "claude-opus-5");
  assert.equal(choose("Opus 5.5", "cursor").model, "claude-opus-5-5");
  assert.deepEqual(choose(undefined, "Grok Build"), { backend: "grok", model: null, effort: null });
  assert.throws(() => choose("gpt-9-nova"), /unknown model/);
  assert.throws(() => choose("gpt-9-nova", "grok"), /a model of codex/);
  assert.throws(() => choose("a[b]", "cursor"), /not a model id/);
  assert.throws(() => choose("muse-spark-9-contributor", "muse"), /train/);
});

test("a CLI's name alone means its default model, unless it is a model's name too", () => {
  const choices = [
    [["codex"], ["codex", null]],
    [[" Claude Code "], ["claude", null]],
    [["opencode"], ["opencode", null]],
    [["codex", "codex"], ["codex", null]],
    [["grok"], ["grok", "grok-4.7"]],
    [["muse"], ["muse", "muse-wonder-1.0"]],
    [["codex", "cursor"], ["cursor", "codex"]],
  ];
  for (const [wish, expected] of choices) {
    const { backend, model } = choose(...wish);
    assert.deepEqual([backend, model], expected);
  }
  assert.throws(() => choose("codex", "claude"), /names codex, and --backend another CLI/);
});

test("CLI:MODEL names both, and a colon within an id is left alone", () => {
  const choices = [
    [["Gemini"], ["gemini", null]],
    [["gemini-9-nova"], ["gemini", "gemini-9-nova"]],
    [["cursor:gemini-3.8-flash"], ["cursor", "gemini-3.8-flash"]],
    [["Claude Code: Opus"], ["claude", "claude-opus-5-6"]],
    [["copilot:Opus 5.5"], ["copilot", "claude-opus-5.5"]],
    [["copilot:gpt-6-sol", "copilot"], ["copilot", "gpt-6-sol"]],
    [["copilot:"], ["copilot", null]],
    [["opencode:ollama/qwen3:8b"], ["opencode", "ollama/qwen3:8b"]],
    [["openrouter/openai/gpt-6-sol", "opencode"], ["opencode", "openrouter/openai/gpt-6-sol"]],
    [["qwen3:8b", "copilot"], ["copilot", "qwen3:8b"]],
  ];
  for (const [wish, expected] of choices) {
    const { backend, model } = choose(...wish);
    assert.deepEqual([backend, model], expected);
  }
  assert.throws(() => choose("copilt:m"), /unknown CLI "copilt".*copilot/);
  assert.throws(() => choose("copilot:m", "opencode"), /--backend another CLI/);
  assert.throws(() => choose("openai/gpt-6-sol"), /names no CLI/);
  assert.throws(() => choose("opencode:Opus"), /needs PROVIDER\/MODEL/);
  assert.throws(() => choose("opencode:--auto/x"), /unknown model/);
  assert.throws(() => choose("Gemini", undefined, "high"), /gemini has no efforts/);
});

test("an effort is checked against the model, or else the CLI", () => {
  assert.equal(choose("Astra", undefined, "Persistent").effort, "persistent");
  assert.throws(() => choose("grok 4.5", undefined, "xhigh"), /use one of low, medium, high$/);
  assert.throws(() => choose("gpt-9", "codex", "turbo"), /no effort "turbo"/);
  assert.throws(() => choose(undefined, "cursor", "high"), /only with a model/);
});

test("a catalogue adds models and never takes from the table; 10 is newer than 9", () => {
  const listed = (id) => ({
    cli: "grok",
    id,
    efforts: [],
    usd_per_mtok_in: null,
    usd_per_mtok_out: null,
  });
  const models = withBuiltIns(["grok-4.5", "grok-4.9", "grok-4.10"].map(listed));
  assert.deepEqual(
    models.find(({ id }) => id === "grok-4.5"),
    BUILT_IN_MODELS.find(({ id }) => id === "grok-4.5"),
  );
  assert.equal(resolveChoice({ model: "Grok", effort: "high" }, models).model, "grok-4.10");
});
