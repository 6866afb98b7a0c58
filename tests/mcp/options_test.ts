import assert from "node:assert/strict";
import { helpFor } from "../../lib/cli/help.ts";
import { loadTools } from "../../lib/mcp/toolbox.ts";

const ONLY_FOR_A_SHELL = ["json", "quiet", "follow"];

Deno.test("each tool takes the options of its command", async () => {
  for (const { command, parameters } of await loadTools()) {
    const flags = helpFor(command).match(/(?<=^ {2}--)[\w-]+/gm) ?? [];
    assert.ok(flags.length > 0 || !/Options:/.test(helpFor(command)));
    const missing = flags.filter((flag) =>
      !parameters.has(flag) && !ONLY_FOR_A_SHELL.includes(flag)
    );
    assert.deepEqual(missing, [], command.name);
  }
});
