import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { CLIS } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const listing = (...ids) => (
  { out: ids.map((id) => `${id}\n{\n  "cost": { "input": 0 }\n}\n`).join("") }
);
const authStatus = (isAuthenticated) => (
  { out: JSON.stringify({ id: "auth.getStatus", result: { isAuthenticated } }) }
);

const LOGINS = {
  claude: ["auth status", { out: '{"loggedIn":true}' }, { out: '{"loggedIn":false}', code: 1 }],
  codex: ["login status", { err: "Logged in" }, { err: "Not logged in", code: 1 }],
  grok: ["models", { out: "You are logged in with x." }, { out: "You are not authenticated." }],
  agy: ["models", { out: "a\tA\n" }, { err: "Error: Please sign in to view models.", code: 1 }],
  cursor: ["status --format json", { out: '{"isAuthenticated":true}' }, {
    out: '{"isAuthenticated":false}',
  }],
  gemini: ["--list-sessions", {}, { code: 41 }],
  opencode: ["models --verbose", listing("opencode/free", "own/m"), listing("opencode/free")],
  copilot: ["--headless", authStatus(true), authStatus(false)],
};

function install(box, name, loggedIn, replies = {}, script) {
  const [question, yes, no] = LOGINS[name];
  box.stub(name, script, { replies: { [question]: loggedIn ? yes : no, ...replies } });
}

const column = (stdout, index) => stdout.trimEnd().split("\n").map((row) => row.split("\t")[index]);

test("health has one row for each CLI, and each probe reads its login right", async (box) => {
  assert.deepEqual(
    await box.run(["health"]).then(({ code, stdout }) => [code, stdout.split("\n")[0]]),
    [1, "claude\tmissing\t-\t-"],
  );
  const version = { "--version": { out: "CLI 20.2.3.\n" } };
  box.stub("muse", undefined, { replies: version });
  for (const name of Object.keys(LOGINS)) install(box, name, true, version);
  const { code, stdout } = await box.run(["health"]);
  assert.equal(code, 0);
  assert.equal(
    stdout,
    CLIS.map((name) => `${name}\t20.2.3\t${name in LOGINS ? "logged-in" : "login-unknown"}\t-\n`)
      .join(""),
  );
  for (const name of Object.keys(LOGINS)) install(box, name, false);
  const out = await box.run(["health"]);
  assert.deepEqual([out.code, column(out.stdout, 2)], [
    1,
    CLIS.map((name) => name in LOGINS ? "not-logged-in" : "login-unknown"),
  ]);
  assert.deepEqual(box.launches, []);
});

test("a missing CLI fails health only when it is named", async (box) => {
  install(box, "codex", true);
  assert.equal((await box.json(["health"])).length, CLIS.length);
  const rows = await box.json(["health", "Antigravity", "codex"], 1);
  assert.deepEqual(rows.map(({ name, state }) => [name, state]), [["codex", "installed"], [
    "agy",
    "missing",
  ]]);
});

test("a key or a custom provider is a login, and a failed check is tried once more", async (box) => {
  install(box, "codex", false);
  await box.json(["health"], 0, { env: { CODEX_API_KEY: "made-up" } });
  const settings = 'model_provider = "own"\n[model_providers.own]\nenv_key = "OWN_KEY"\n';
  fs.writeFileSync(join(box.folder("home", ".codex"), "config.toml"), settings);
  await box.json(["health"], 1);
  await box.json(["health"], 0, { env: { OWN_KEY: "made-up" } });
  box.stub("grok", undefined, { replies: { models: [LOGINS.grok[2], LOGINS.grok[1]] } });
  await box.json(["health", "grok"]);
});

test("a CLI that fails or hangs on --version is broken, and is not left running", async (box) => {
  install(box, "claude", true, { "--version": { code: 1 } });
  install(box, "codex", true, { "--version": { hangs: true } });
  const { code, stdout } = await box.run(["health", "claude", "codex"]);
  assert.deepEqual([code, stdout], [1, "claude\tbroken\t-\t-\ncodex\tbroken\t-\t-\n"]);
  assert.deepEqual(box.survivors(), []);
});

const CATALOGUE = {
  "debug models --bundled": {
    out: JSON.stringify({
      models: [
        { slug: "gpt-7-astra", supported_reasoning_levels: [{ effort: "deep" }] },
        { slug: "gpt-8-astra", visibility: "hide" },
        { slug: "--not-an-id" },
      ],
    }),
  },
};

test("--update runs each updater and refreshes the models", async (box) => {
  install(box, "codex", true, { update: {}, ...CATALOGUE });
  install(box, "cursor", true, { update: { code: 1 } });
  box.stub("muse");
  const { code, stdout } = await box.run(["health", "--update"]);
  assert.deepEqual([code, column(stdout, 3).slice(0, 6)], [1, [
    "-",
    "updated",
    "-",
    "-",
    "update-failed",
    "-",
  ]]);
  assert.match((await box.run(["models"])).stdout, /gpt-7-astra/);
});

test("--live sends each working CLI a task in an empty folder", async (box) => {
  install(
    box,
    "claude",
    true,
    {},
    (cli) => cli.succeed(`VERDICT — ${cli.fs.readdirSync(".").length}`),
  );
  install(
    box,
    "codex",
    true,
    {},
    (cli) => cli.fail("Quota exceeded. Check your plan and billing details."),
  );
  install(box, "grok", false);
  const { code, stdout } = await box.run(["health", "--live"]);
  assert.deepEqual([code, column(stdout, 4).slice(0, 4)], [1, ["reported", "billing", "-", "-"]]);
  assert.ok(box.launches.every(({ cwd }) => cwd !== box.project));
  assert.deepEqual([await box.json(["status", "--all"]), fs.readdirSync(box.env.TMPDIR)], [[], []]);
});

test("a refreshed catalogue gives a family its newest model; spawn never asks for one", async (box) => {
  install(box, "codex", true, CATALOGUE);
  const astra = (models) =>
    models.filter(({ names }) => names.includes("Astra")).map(({ id }) => id);
  assert.deepEqual(astra(await box.json(["models"])), ["gpt-6.3-astra"]);
  assert.deepEqual(astra(await box.json(["models", "--refresh"])), ["gpt-7-astra"]);
  const result = await box.json(["--model", "Astra", "--effort", "deep", "--task", "x"]);
  assert.deepEqual([result.model, box.logged("questions").length], ["gpt-7-astra", 1]);
  fs.writeFileSync(join(box.state, "catalogue.json"), "damaged");
  assert.deepEqual(astra(await box.json(["models"])), ["gpt-6.3-astra"]);
});
