import assert from "node:assert/strict";
import process from "node:process";
import { ask } from "../../lib/health/ask.ts";
import { resolveAdapter } from "../../lib/registry/clis.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("health");
const cli = { adapter: resolveAdapter("codex"), program: Deno.execPath(), env: { ...process.env } };

test("a probe runs away from the project, and gives up at its time limit", async () => {
  const { code, stdout } = await ask(cli, { args: ["eval", "console.log(Deno.cwd())"] });
  assert.equal(code, 0);
  assert.notEqual(stdout.trim(), process.cwd());
  assert.equal((await ask(cli, { args: ["eval", "setTimeout(() => {}, 60000)"] }, 100)).code, null);
});
