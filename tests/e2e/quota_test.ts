import assert from "node:assert/strict";
import { eventually } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const AT = Math.ceil(Date.now() / 1000) * 1000 + 3.5 * 86_400_000;
const RESET = new Date(AT).toISOString().replace(".000", "");
const out = (value) => ({ out: `${JSON.stringify(value)}\n` });
const window = (name, used_percent, models = null, resets_at = RESET) => (
  { name, models, used_percent, resets_at }
);

const stubGrok = (box, reply) =>
  box.stub("grok", undefined, { replies: { "agent --no-leader stdio": reply } });
const billing = (config) => out({ id: 2, result: { config } });

function stubAgy(box, buckets, { version = "1.4.10", models = {} } = {}) {
  const usage = out({ command: { data: { groups: [{ name: "Gemini Models", buckets }] } } });
  const replies = {
    "--version": { out: version },
    models,
    "-p /usage --output-format json": usage,
  };
  box.stub("agy", undefined, { replies });
}

function stubMuse(box, allowance, version = "Muse Code 1.4.13 (1.4.13-R6996.1)") {
  const replies = { "--version": { out: version }, "usage --json": out({ allowance }) };
  box.stub("muse", undefined, { replies });
}

test("quota shows the windows of each installed CLI, and says why it cannot", async (box) => {
  const currentPeriod = { type: "USAGE_PERIOD_TYPE_WEEKLY", end: RESET };
  stubGrok(box, billing({ creditUsagePercent: 99.6, currentPeriod }));
  stubAgy(box, [
    { window: "5h", remaining_fraction: 0.9, reset_time: RESET },
    { window: "weekly", remaining_fraction: 0, reset_time: "soon" },
  ]);
  stubMuse(box, { tier: "Power", window: { usedPercent: 0, resetsAtMs: AT }, weekly: {} });
  box.stub("cursor");
  const rows = await box.json(["quota"]);
  assert.deepEqual(rows.map(({ name, state, plan, windows }) => [name, state, plan, windows]), [
    ["grok", "known", null, [window("7d", 99.6)]],
    ["agy", "known", null, [
      window("5h", 10, "Gemini Models"),
      window("7d", 100, "Gemini Models", null),
    ]],
    ["cursor", "unknown", null, null],
    ["muse", "known", "Power", [window("5h", 0), window("7d", null, null, null)]],
  ]);
  const { stdout } = await box.run(["quota"]);
  assert.match(stdout, /^CLI +WINDOW +USED +RESETS\ngrok +7d +99% +in 3d1[12]h, 20\d\d-/);
  assert.match(stdout, /^muse +7d +unknown +unknown\ncursor: unknown \(it has no way to ask\)$/m);
  assert.ok(stdout.split("\n").every((line) => line.length <= 80), stdout);
  assert.deepEqual([box.launches, box.survivors()], [[], []]);
});

test("a reply without a current figure is unknown, never full or empty", async (box) => {
  box.env.XAI_API_KEY = "xai-made-up-0123456789abcdef";
  const cases = [
    [billing({ currentPeriod: { end: RESET } }), /no current figure/],
    [billing({ creditUsagePercent: "12" }), /no current figure/],
    [billing({ creditUsagePercent: -1 }), /no current figure/],
    [billing({ creditUsagePercent: 100, currentPeriod: { end: "2020-01-01" } }), /no current/],
    [out({ id: 2, error: { code: 1, message: `\x1b[2Jbad ${box.env.XAI_API_KEY}` } }), /^bad \S*$/],
    [out({ id: 2, error: { code: -32000, message: "upstream timed out" } }), /^upstream timed/],
    [out({ id: 2, error: { code: -32000, message: "Authentication required" } }), /subscription/],
    [out({ id: 2, error: { code: -32000, message: "unknown call: try login" } }), /^unknown call/],
    [{ out: "Welcome!" }, /unknown form/],
    [{ err: "no such command", code: 2 }, /exited 2 \(no such command\)/],
  ];
  for (const [reply, reason] of cases) {
    stubGrok(box, reply);
    const [row] = await box.json(["quota", "grok"]);
    assert.deepEqual([row.state, row.windows], ["unknown", null]);
    assert.match(row.reason, reason);
    assert.doesNotMatch(row.reason, /made-up/);
  }
});

test("a CLI that would take the question for a prompt, or open a sign-in, is not asked", async (box) => {
  const reasons = async () => (await box.json(["quota"])).map(({ reason }) => reason).join("\n");
  stubAgy(box, [], { version: "1.1.9" });
  stubMuse(box, null, "Muse Code 1.4.6");
  assert.match(await reasons(), /update agy: version 1\.1\.11 .*\nupdate muse: version 1\.4\.13/);
  stubAgy(box, [], { models: { err: "Please sign in", code: 1 } });
  stubMuse(box, null, "Muse Code, nightly");
  assert.match(await reasons(), /no login: run agy\nupdate muse/);
  assert.deepEqual(box.logged("questions").filter(({ question }) => /usage/.test(question)), []);
});

test("quota fails where there is no CLI to ask", async (box) => {
  assert.deepEqual(await box.json(["quota"], 1), []);
  assert.equal((await box.json(["quota", "codex"], 1))[0].state, "missing");
  await box.refused(["quota", "codx"], /did you mean codex/);
});

test("a CLI that never answers is unknown, and is stopped", async (box) => {
  stubGrok(box, { hangs: true });
  assert.equal((await box.json(["quota"]))[0].reason, "it gave no answer");
  assert.deepEqual(box.survivors(), []);
});

test("an interrupted quota leaves no process", async (box) => {
  stubGrok(box, { hangs: true });
  const { child, ended } = box.start(["quota"]);
  await eventually(() => box.logged("questions").length > 0);
  child.kill("SIGINT");
  assert.deepEqual([(await ended).code, box.survivors()], [130, []]);
}, NEEDS.posix);
