import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read } from "../support/sandbox.ts";
import { inParallel, NEEDS, test } from "../support/test.ts";

const KEY = "made-up-Zq81LmXw47TbVn20RcYd93Hk";

const textsBelow = (folder) =>
  fs.readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile()).map((entry) => read(join(entry.parentPath, entry.name)));

/** Everything that was stored or shown. The later commands have none of the run's variables. */
async function allThatIsKept(box, id) {
  const files = textsBelow(box.state);
  const shown = await Promise.all(
    [["logs", id, "--all"], ["wait", id]].map((args) => box.run(args)),
  );
  return [...files, ...shown.map(({ stdout, stderr }) => stdout + stderr)].join("\n");
}

test("no secret of the environment is kept when the child prints it", async (box) => {
  const env = {
    PGPASSWORD: "Xw81LmZt",
    AWS_BEARER_TOKEN_BEDROCK: "Xw81LmZt-bedrock",
    GITHUB_PAT: "Xw81LmZt-github",
    DATABASE_URL: "postgres://app:url-Xw81LmZt@db/shop",
    AWS_SECRET_ACCESS_KEY: "/Xw81LmZt/K7MDENG/bPxRfiCY3q9TzVn20RcYd9",
  };
  box.stub("claude", (cli) => {
    const text = cli.data.map((name) => `${name}=${cli.env[name]}`).join("\n");
    cli.init();
    cli.tool(text);
    cli.err(text);
    cli.report(`VERDICT — ${text}`);
    cli.finish(text);
  }, { data: Object.keys(env) });
  const { id } = await box.task("claude", [], 0, { env });
  const kept = await allThatIsKept(box, id);
  assert.match(kept, /postgres:\/\/app:\[redacted\]@db\/shop/);
  assert.doesNotMatch(kept, /Xw81LmZt|K7MDENG/);
});

test("a key that comes in pieces, or is cut short in a summary, is not kept", () =>
  inParallel([["agy", 20], ["muse", 3]], async (box, [backend, size]) => {
    box.stub(backend, (cli) => {
      const text = `VERDICT — the key is ${cli.env.MY_API_KEY}, so rotate it`;
      cli.init();
      cli.tool(`${"x".repeat(80)} ${cli.env.MY_API_KEY} and more`);
      for (let at = 0; at < text.length; at += cli.data) cli.say(text.slice(at, at + cli.data));
      cli.finish("");
    }, { data: size });
    const result = await box.task(backend, [], 0, { env: { MY_API_KEY: KEY } });
    assert.equal(result.verdict, "the key is [redacted], so rotate it");
    assert.match((await box.run(["logs", result.id])).stdout, /\[redacted\], so rotate it/);
    const kept = await allThatIsKept(box, result.id);
    assert.ok(!kept.includes(KEY.slice(0, 17)) && !kept.includes(KEY.slice(-10)));
  }));

test("ordinary words stay, and masking never hides an event from us", async (box) => {
  box.stub("claude", (cli) => cli.succeed("VERDICT — sorted by created_at"));
  const env = { SORT_KEY: "created_at", PARTITION_KEY: "session_id", DB_PASSWORD: "output_tokens" };
  const result = await box.task("claude", [], 0, { env });
  assert.deepEqual([result.verdict, result.session_id], [
    "sorted by created_at",
    box.launches[0].sessionId,
  ]);
  assert.ok(result.usage.output_tokens > 0);
});

test(
  "keys in .env and in the check's command reach neither the vendor nor our output",
  async (box) => {
    box.write(".env", "MAIL_PASSWORD=Xw81LmZt-mail\n");
    box.stub("codex", (cli) => (cli.write(".env.test", "NEW_TOKEN=Xw81LmZt-new\n"), cli.succeed()));
    const check = "STRIPE_KEY=Xw81LmZt40Vn20 env | grep STRIPE; cat .env .env.test; exit 1";
    const result = await box.task("codex", ["--verify", check, "--fix-rounds", "1"], 1);
    const prompts = box.launches.map(({ prompt }) => prompt);
    assert.match(prompts[1], /MAIL_PASSWORD=\[redacted\]/);
    const summary = (await box.run(["wait", result.id])).stdout;
    const kept = [...prompts, summary, JSON.stringify(result), ...textsBelow(result.run)];
    assert.doesNotMatch(kept.join("\n"), /Xw81LmZt/);
  },
  NEEDS.posix,
);

test("a payload that masking changes comes with a warning", async (box) => {
  box.stub("codex", (cli) => cli.succeed('{"folder": "src/blue-harvest"}'));
  const env = { DB_PASSWORD: "blue-harvest" };
  const result = await box.task("codex", ["--schema", '{"type": "object"}'], 0, { env });
  assert.deepEqual(result.data, { folder: "src/[redacted]" });
  assert.match(result.warnings.join(), /data.* held a secret's value/);
});

test(
  "a run's files are private in a folder that others can read",
  async (box) => {
    box.repository({ "a.txt": "a" });
    box.stub("codex", (cli) => (cli.write("a.txt", "b"), cli.succeed()));
    const run = box.folder("shared");
    fs.chmodSync(run, 0o755);
    await box.task("codex", ["--run", run, "--worktree", "--verify", "true"]);
    const names = fs.readdirSync(run);
    assert.ok(names.includes("changes.patch"));
    assert.deepEqual(names.filter((name) => fs.statSync(join(run, name)).mode & 0o077), []);
  },
  NEEDS.posix,
  NEEDS.git,
);
