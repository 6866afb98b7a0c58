import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read } from "../support/sandbox.ts";
import { inParallel, test } from "../support/test.ts";

const KEY = "made-up-Zq81LmXw47TbVn20RcYd93Hk";

/** Everything that was stored or shown. The later commands have none of the run's variables. */
async function allThatIsKept(box, id) {
  const files = fs.readdirSync(box.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile()).map((entry) => read(join(entry.parentPath, entry.name)));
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
