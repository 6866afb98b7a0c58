/** The last commit as a plugin marketplace, for the real claude and copilot. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../lib/version.ts";
import { realTest } from "../real/real-test.ts";
import { checkInstalled } from "../support/installed.ts";
import { ROOT } from "../support/sandbox.ts";

const PLUGIN = "harness-subagent@harness-subagent";

/** Returns what runs the client and expects success. */
async function install(box, client) {
  const run = async (args, input) => {
    const ended = await box.run(args, { command: [join(box.bin, client)], input });
    assert.equal(ended.code, 0, ended.stdout + ended.stderr);
    return ended.stdout;
  };
  box.git("clone", "-q", ROOT, join(box.root, "clone"));
  await run(["plugin", "marketplace", "add", join(box.root, "clone")]);
  await run(["plugin", "install", PLUGIN]);
  return run;
}

realTest("claude", "the plugin is valid, brings the skill, and runs", async ({ box, model }) => {
  const claude = await install(box, "claude");
  for (const manifest of ["marketplace.json", "plugin.json"]) {
    const said = await claude(["plugin", "validate", join(ROOT, ".claude-plugin", manifest)]);
    assert.match(said, /Validation passed\s*$/);
  }
  const [{ version, installPath }] = JSON.parse(await claude(["plugin", "list", "--json"]));
  assert.equal(version, VERSION);
  await claude(["-p"], "/harness-subagent:harness-subagent ask Astra");
  assert.match(model.requests[0], /captured does not mean correct/i);
  fs.rmSync(join(box.root, "clone"), { recursive: true });
  await checkInstalled(box, [Deno.execPath(), "run", "-q", "-P", join(installPath, "main.ts")]);
});

realTest("copilot", "the plugin brings the skill", async ({ box, model }) => {
  const copilot = await install(box, "copilot");
  await copilot([], "Ask Astra");
  assert.match(model.requests[0], /Hand one bounded task to another vendor/);
});
