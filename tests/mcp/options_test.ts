import assert from "node:assert/strict";
import { TOOLS } from "../../lib/mcp/toolbox.ts";

const ONLY_FOR_A_SHELL = ["json", "quiet", "follow"];

Deno.test("each tool takes the options of its command", async () => {
  for (const { name, options } of TOOLS) {
    const { [name]: command } = await import(`../../lib/cli/${name}.ts`);
    const flags = command.help().match(/(?<=^ {2}--)[\w-]+/gm) ?? [];
    assert.ok(flags.length > 0 || !/Options:/.test(command.help()));
    const missing = flags.filter((flag) => !(flag in options || ONLY_FOR_A_SHELL.includes(flag)));
    assert.deepEqual(missing, [], name);
  }
});
