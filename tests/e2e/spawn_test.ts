import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { CLIS, exists, isWindows, read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

for (const name of CLIS) {
  test(`${name}: a task comes back as a report, a session and a result`, async (box) => {
    box.stub(name);
    const task = "Fix `$(it)` --now & 日本語\nsecond line";
    const result = await box.json(["--backend", name, "--task", task]);
    const [launch] = box.launches;
    assert.equal(result.outcome, "reported");
    assert.equal(result.verdict, "done");
    assert.equal(result.title, "Fix `$(it)` --now & 日本語");
    assert.equal(result.session_id, launch.sessionId);
    assert.equal(result.changed_files, null);
    assert.deepEqual(
      [result.usage.input_tokens, result.usage.cached_input_tokens, result.usage.output_tokens],
      [100, 30, 20],
    );
    assert.deepEqual(JSON.parse(read(result.run, "result.json")), result);
    assert.equal(read(result.run, "brief.md"), task);
    assert.equal(read(result.run, "prompt.md"), launch.prompt);
    assert.equal(read(result.run, "report.md"), "VERDICT — done\n\nDetails.\n");
    assert.equal(read(result.run, "last.md"), "VERDICT — done\n\nDetails.\n");
    assert.equal(read(result.run, "stdout.md"), "Done.");
    assert.equal(read(result.run, "capture-status.txt"), "ok-report\n");
    assert.equal(read(result.run, "session-id"), `${launch.sessionId}\n`);
    const session = JSON.parse(read(result.run, "session.json"));
    assert.equal(session[session.native_key], launch.sessionId);
    assert.deepEqual([session.backend, session.cwd, session.effort], [name, box.project, ""]);
    assert.equal(session.persistence_available, true);

    assert.match(launch.prompt, /^# YOU ARE THE WORKER\. DO NOT SPAWN\.\nDo not load/);
    assert.ok(launch.prompt.includes(task));
    assert.ok(launch.args.every((arg) => !arg.includes("Fix")));
    assert.equal(launch.cwd, box.project);
    assert.equal(launch.env.HARNESS_SUBAGENT_RUN, result.run);
    assert.deepEqual(fs.readdirSync(box.project), []);
    assert.deepEqual(fs.readdirSync(result.run).filter((file) => file.startsWith(".")), []);
    if (!isWindows) assert.equal(fs.statSync(result.run).mode & 0o077, 0);
  });
}

test("the summary is short and says what to do next", async (box) => {
  box.stub("codex");
  const { code, stdout, stderr } = await box.run(["--model", "gpt-6 ASTRA", "--task", "Fix it"]);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /^reported · codex gpt-6-astra · \w+ · \S+\nVERDICT — done\nchanged: not recorded.*\nusage: 100 tokens in, 20 out, at most \$0\.0020 \(estimate\)\nreport: .*last\.md\n {2}Details\.\nnext: .*\n$/,
  );
  assert.equal(stderr.trim().split("\n").length, 1);
  assert.equal((await box.run(["--model", "Astra", "--task", "x", "--quiet"])).stdout, "");
});

test("a directory with brief.md runs as under spawn.sh, after a dry run too", async (box) => {
  box.stub("codex");
  const run = box.folder("run 1 & (x) ü");
  const brief = "# YOU ARE THE WORKER. DO NOT SPAWN.\nUse no skill.\n\n## Task\nCount the files\n";
  fs.writeFileSync(join(run, "brief.md"), brief);
  box.write("a,b.png", "png");
  const args = ["--backend", "Codex", "--model", "Sol", "--effort", "HIGH", "--run", run];
  const dry = await box.run([...args, "--dry-run"]);
  assert.match(dry.stdout, /codex\S* exec --approve-for-me --add-dir '.*run 1 & \(x\) ü' -C '/);
  assert.deepEqual([dry.code, box.launches, fs.readdirSync(run)], [0, [], ["brief.md"]]);

  const result = await box.json([...args, "--project", box.project, "--image", "a,b.png"]);
  const [{ prompt, flags, args: given }] = box.launches;
  assert.deepEqual([result.run, result.title, result.model], [
    run,
    "Count the files",
    "gpt-6.2-sol",
  ]);
  assert.equal(prompt.split("YOU ARE THE WORKER").length, 2);
  assert.ok(prompt.includes(join(run, "report.md").replaceAll("\\", "/")));
  assert.equal(flags["--add-dir"], run);
  assert.ok(
    given.includes("model_reasoning_effort=high") && given.includes("agents.enabled=false"),
  );
  assert.deepEqual([flags["-i"].includes(","), read(flags["-i"])], [false, "png"]);
  assert.equal(read(run, "brief.md"), brief);
  await box.refused(args, /already holds a run/);
});

test("a brief reads the same in UTF-8 and UTF-16, from a file or stdin", async (box) => {
  box.stub("claude");
  const text = "Grüße 日本語 🙂\r\nline two\r\n";
  const utf16 = Buffer.from(`\ufeff${text}`, "utf16le");
  for (const bytes of [Buffer.from(`\ufeff${text}`), utf16, Buffer.from(utf16).swap16()]) {
    box.write("brief.txt", bytes);
    const result = await box.json(["--model", "opus", "--brief", "brief.txt"]);
    assert.equal(result.title, "Grüße 日本語 🙂");
    assert.deepEqual(fs.readFileSync(join(result.run, "brief.md")), bytes);
  }
  await box.json(["--model", "opus", "--brief", "-"], 0, { input: utf16 });
  assert.equal(box.launches.length, 4);
  for (const { prompt } of box.launches) {
    assert.ok(prompt.includes("\n\nGrüße 日本語 🙂\nline two\n\n"));
  }
});

test("a brief of 9 MB reaches the child whole", async (box) => {
  box.stub("claude");
  const text = "é line\n".repeat(9 * 1024 * 128);
  box.write("brief.md", text);
  await box.json(["--model", "opus", "--brief", "brief.md"]);
  assert.ok(box.launches[0].prompt.includes(text));
});

test("the child loses the parent's markers and keeps its keys", async (box) => {
  box.stub("claude");
  const dropped = [
    "CLAUDECODE",
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST",
    "CODEX_THREAD_ID",
    "GROK_AGENT",
    "CURSOR_AGENT",
  ];
  const kept = ["ANTHROPIC_API_KEY", "CLAUDE_CODE_USE_BEDROCK", "CODEX_HOME", "GROK_HOME"];
  const env = Object.fromEntries([...dropped, ...kept].map((name) => [name, "1"]));
  await box.task("Claude Code", [], 0, { env });
  const seen = box.launches[0].env;
  assert.deepEqual(Object.keys(env).filter((name) => name in seen), kept);
});

test("a key that the child echoes reaches none of our files", async (box) => {
  const key = "sk-made-up-0123456789";
  box.stub("codex", (cli) => {
    const key = cli.env.CODEX_API_KEY;
    cli.init();
    cli.tool(`echo ${key}`);
    cli.err(`key=${key}\n`);
    cli.fail(`401 Unauthorized: Incorrect API key provided: ${key}`);
  });
  const result = await box.task("codex", [], 1, { env: { CODEX_API_KEY: key } });
  assert.equal(result.outcome, "auth");
  assert.match(result.evidence, /\[redacted\]/);
  const files = fs.readdirSync(box.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  for (const { parentPath, name } of files) assert.ok(!read(parentPath, name).includes(key), name);
});

test("cursor gets the listed id for an effort, else the bracket form", async (box) => {
  const replies = { models: { out: "gpt-5.2 - GPT\ngpt-5.2-high - GPT High\n" } };
  box.stub("cursor", undefined, { replies });
  await box.task("Grok Bot", ["--model", "gpt-5.2"]);
  assert.deepEqual(box.logged("questions"), []);
  await box.task("cursor-agent", ["--model", "gpt-5.2", "--effort", "high"]);
  await box.task("cursor", ["--model", "gpt-5.2", "--effort", "low"]);
  assert.deepEqual(
    box.launches.map(({ flags }) => flags["--model"]),
    ["gpt-5.2", "gpt-5.2-high", "gpt-5.2[effort=low]"],
  );
});

test("a CLI in the project folder is never the one that runs", async (box) => {
  box.stub("codex");
  const name = isWindows ? "codex.cmd" : "codex";
  fs.renameSync(join(box.bin, name), join(box.project, name));
  const env = { PATH: [".", "", box.env.PATH].join(isWindows ? ";" : ":") };
  const { code, stderr } = await box.run(["--backend", "codex", "--task", "x"], { env });
  assert.equal(code, 127);
  assert.match(stderr, /codex is not installed/);
  assert.deepEqual([box.launches, exists(box.state)], [[], false]);
});

test("a CLI that cannot start fails the run", async (box) => {
  fs.writeFileSync(join(box.bin, "codex"), "#!/no/such/interpreter\n", { mode: 0o755 });
  const result = await box.task("codex", [], 1);
  assert.equal(result.outcome, "failed");
  assert.equal(read(result.run, "capture-status.txt"), "no-verdict\n");
}, NEEDS.posix);

test("nothing is loaded from the current directory", async (box) => {
  box.stub("codex");
  box.write(".env", "PLANTED=1\n");
  box.write("bunfig.toml", 'preload = ["./planted.js"]\n');
  box.write("planted.js", 'require("fs").writeFileSync("ran", "")');
  box.write("deno.json", "{ not json");
  box.write("package.json", "{ not json");
  await box.task("codex");
  await box.task("codex", ["--wait", "1m"]);
  assert.deepEqual(box.launches.map(({ env }) => env.PLANTED), [undefined, undefined]);
  assert.equal(fs.readdirSync(box.project).length, 5);
});

test("--version and every command's --help work", async (box) => {
  assert.match((await box.run(["--version"])).stdout, /^harness-subagent \d+\.\d+\.\d+\n$/);
  const { stdout } = await box.run(["--help"]);
  const commands = stdout.match(/^ {2}[a-z]+(?= {2})/gm).map((name) => name.trim());
  assert.ok(["spawn", "tell", "limit"].every((name) => commands.includes(name)));
  for (const command of commands) {
    assert.match((await box.run([command, "--help"])).stdout, /^Examples:\n {2}harness-subagent /);
  }
});
