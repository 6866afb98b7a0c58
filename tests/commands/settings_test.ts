import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { configure, testHere } from "../support/in-process.ts";
import { NEEDS } from "../support/test.ts";

const TASK = ["--task", "x"];
const added = async (box, args = []) => (await box.json([...TASK, "--dry-run", ...args])).settings;

testHere("a flag beats a project's table, which beats the top level", async (box) => {
  for (const name of ["claude", "codex"]) box.stub(name);
  const shop = box.folder("home", "code", "shop", "src");
  configure(
    box,
    `model = "Astra"  # the default
    effort = "high"
    verify = "exit 4"
    [projects."~/code/shop"]
    verify = "exit 5"
    fix-rounds = 1
    [clis.claude]
    args = ["--max-budget-usd", "5"]`,
  );
  const gist = async (args, code) => {
    const { model, effort, verify } = await box.json([...TASK, ...args], code);
    return [model, effort, verify?.exit_code, verify?.rounds];
  };
  assert.deepEqual(await gist([], 1), ["gpt-6.3-astra", "high", 4, 0]);
  assert.deepEqual(await gist(["--project", shop, "--effort", "low"], 1), [
    "gpt-6.3-astra",
    "low",
    5,
    1,
  ]);
  const opus = ["claude-opus-5-6", null, undefined, undefined];
  assert.deepEqual(await gist(["--project", shop, "--model", "Opus", "--verify", ""], 0), opus);
  assert.deepEqual(box.launches.at(-1).args.slice(-2), ["--max-budget-usd", "5"]);
  assert.deepEqual(await gist(["--project", shop, "--model", "Opus", "--read-only"], 0), opus);
  assert.equal(box.launches.at(-1).flags["--max-budget-usd"], "5");

  assert.match(
    (await box.run([...TASK, "--backend", "claude", "--dry-run"])).stdout,
    /\n# from the settings: verify = "exit 4"\n# from the settings: args = \["--max-budget-usd","5"\]\n$/,
  );
});

testHere("setup applies to worktrees only, and nothing is read from the project", async (box) => {
  box.stub("codex");
  box.repository({
    "config.toml": 'verify = "x"',
    ".harness-subagent/config.toml": 'verify = "x"',
  });
  configure(box, 'backend = "codex"\nsetup = "make"');
  assert.deepEqual(await added(box), { backend: "codex" });
  assert.deepEqual(await added(box, ["--worktree"]), { backend: "codex", setup: "make" });
}, NEEDS.git);

testHere("the settings read the same however they are saved", async (box) => {
  const text = (path) =>
    `# mine\nmodel = "Astra"\n\n[projects.${path}]  # here\ntimeout = "2h"\n` +
    String.raw`[projects."C:\Users\new\temp"]` + '\ntimeout = "1h"\n';
  const own = `'${box.project}'`;
  const forms = [
    text(own),
    `\ufeff${text(own).replaceAll("\n", "\r\n")}`,
    Buffer.from(`\ufeff${text(own)}`, "utf16le"),
    text(`"${box.project}/"`),
    text(String.raw`'~\..\my próject'`),
  ];
  for (const form of forms) {
    configure(box, form);
    assert.deepEqual(await added(box), { model: ["Astra"], timeout: 7_200_000 });
  }
  const verify = String.raw`"C:\Program Files\new.exe" test`;
  configure(box, `# it's "mine\nverify = '${verify}'`);
  assert.deepEqual(await added(box, ["--backend", "codex"]), { verify });
  const elsewhere = box.folder("xdg", "harness-subagent");
  fs.writeFileSync(join(elsewhere, "config.toml"), 'model = "Opus"');
  const env = { XDG_CONFIG_HOME: join(box.root, "xdg") };
  assert.equal((await box.json([...TASK, "--dry-run"], 0, { env })).backend, "claude");
});

testHere("a bad line is named, with the likely key", async (box) => {
  box.stub("codex");
  const cases = [
    ['# modle\nmodle = "Astra"', /line 2: unknown key "modle": did you mean model\?/],
    ['verify = "a"\n[projects."~/a"]\nfix_rounds = 2', /line 3: .*did you mean fix-rounds\?/],
    ['timeout = "1h"\n[projects."~/a"]\n\ntimeout = 90', /line 4: timeout must be a duration/],
    ['[project."~/a"]\nverify = "a"', /line 1: .*did you mean projects\?/],
    ['[projects.shop]\nverify = "a"', /line 1: "shop" is a relative path/],
    ["model = Astra", /line 1: .*key = "value"/],
    ['model = "a"\nmodel = "b"', /line 2: .*once/],
    [String.raw`verify = ".\test.cmd"`, /line 1: .*single quotes/],
    ["model = “Astra”", /line 1: .*straight quotes/],
    ['model =\u00a0"Astra"', /line 1: .*no-break space/],
    ["[projects.~/a]", /line 1: .*\[projects."PATH"\]/],
    ['add-dir = ["../docs"]', /line 1: "..\/docs" is a relative path/],
    ["worktree = true", /needs git.*worktree is set in config.toml/],
    ['review = "main"', /line 1: .*pass --review/],
    ["[clis.cluade]\nargs = []", /line 1: .*did you mean claude\?/],
    ['[clis.claude]\nargs = "--flag"', /line 2: args must be a list/],
    [Buffer.from("# Gr\xfc\xdfe", "latin1"), /save it as UTF-8/],
  ];
  for (const [content, message] of cases) {
    configure(box, content);
    await box.refused(["--backend", "codex", ...TASK], message);
  }
});

testHere("efforts pair with models, and a resume can change one", async (box) => {
  for (const name of ["claude", "codex"]) box.stub(name);
  const two = ["--model", "Opus", "--model", "Astra", "--read-only", ...TASK];
  const efforts = async (...given) =>
    (await box.json([...two, ...given.flatMap((effort) => ["--effort", effort])]))
      .map(({ effort }) => effort);
  assert.deepEqual([await efforts("low"), await efforts("max", "ultra")], [["low", "low"], [
    "max",
    "ultra",
  ]]);
  await box.refused([...two, ...Array(3).fill("--effort=low")], /3 efforts do not fit 2 models/);
  await box.refused(["resume", "last", "--effort", "huge"], /no effort "huge"/);
  const { id, effort } = await box.json(["resume", "last", "--effort", "High"]);
  assert.deepEqual([effort, (await box.json(["resume", id])).effort], ["high", "high"]);
  assert.match(box.launches.at(-1).args.join(" "), /effort.high/);
});

testHere(
  "--add-dir and --web stay with the session, and are refused where they cannot hold",
  async (box) => {
    for (const name of ["claude", "cursor", "muse"]) box.stub(name);
    const notes = box.folder("notes");
    const { id } = await box.task("claude", ["--add-dir", "../notes", "--web"]);
    await box.json(["resume", id]);
    for (const { args, flags, prompt } of box.launches) {
      assert.ok(args.includes(notes) && prompt.includes(notes.replaceAll("\\", "/")));
      assert.equal(flags["--allowedTools"], "WebSearch,WebFetch");
    }
    const on = (name, ...args) => ["--backend", name, ...TASK, ...args];
    await box.refused(on("muse", "--add-dir", notes), /--add-dir works with .* only, not muse/);
    await box.refused(on("cursor", "--add-dir", notes, "--read-only"), /a read-only --add-dir/);
    await box.refused(on("cursor", "--web"), /--web works with .* only, not cursor/);
    await box.refused(on("claude", "--add-dir", "none"), /"none" is not a folder/);
  },
);

testHere("--add-dir cannot open the project to a child in a worktree", async (box) => {
  box.stub("claude");
  box.repository({ "docs/a": "1" });
  for (const folder of ["docs", ".."]) {
    await box.refused(
      ["--model", "Opus", ...TASK, "--worktree", "--add-dir", folder],
      /past its worktree/,
    );
  }
}, NEEDS.git);

testHere("a resume waits as the settings say, and needs no folder that has gone", async (box) => {
  box.stub("claude", [
    (cli) => cli.succeed(),
    (cli) => (cli.init(), cli.signal("working"), cli.hang()),
  ]);
  const folder = box.folder("notes");
  const { id } = await box.task("claude", ["--add-dir", folder]);
  fs.rmdirSync(folder);
  configure(box, "wait = 0");
  await box.json(["resume", id], 75);
  await box.until("working");
  assert.deepEqual(box.launches.map(({ args }) => args.includes(folder)), [true, false]);
});

testHere("a key in a command line is refused, and is neither shown nor stored", async (box) => {
  box.stub("codex");
  const key = "Zq81LmXw47TbVn20RcYd93Hk";
  const withKeys = [
    ["--api-key", key],
    [`--openai-api-key=${key}`],
    [`BOT_TOKEN=${key}`, "bot"],
    ["-k", `sk-${key}`],
    ["-c", `model_providers.own.experimental_bearer_token="${key}"`],
    ["--header", `Authorization: Bearer ${key}`],
    ["--proxy", `https://me:${key}@proxy.example`],
    ["--settings", JSON.stringify({ env: { ANTHROPIC_AUTH_TOKEN: key } })],
  ];
  for (const [index, words] of withKeys.entries()) {
    const table = index % 2 ? "[clis.codex]\nargs" : "[agents.bot]\ncommand";
    configure(box, `${table} = ${JSON.stringify(["env", ...words])}`);
    const { code, stdout, stderr } = await box.run(["--backend", "codex", ...TASK, "--dry-run"]);
    assert.deepEqual([code, (stdout + stderr).includes(key)], [2, false], stderr);
    assert.match(stderr, /line 2: .*holds a key.*environment/);
  }
  const args = [
    ...["--api-key", "sk-no-key-required", "--api-key=ollama", "--max-tokens", "128000"],
    ...["-c", 'model_providers.own.env_key="R2D2_API_KEY"', "--ssh-key", "~/.ssh/id_ed25519"],
    ...["--auth-type", "qwen-oauth", "-c", "model_auto_compact_token_limit=200000"],
    ...["--no-auth", "--model=qwen3-coder-480b-a35b", "--session", crypto.randomUUID()],
  ];
  configure(box, `[clis.codex]\nargs = ${JSON.stringify(args)}`);
  assert.deepEqual(await added(box, ["--backend", "codex"]), { args });
});
