import assert from "node:assert/strict";
import { VERSION } from "../../lib/version.ts";
import { connect } from "./mcp-client.ts";

/** The version, a foreground task, a background one, and one through the MCP server. */
export async function checkInstalled(box, command, env) {
  box.stub("codex");
  assert.equal(
    (await box.run(["--version"], { command, env })).stdout,
    `harness-subagent ${VERSION}\n`,
  );
  for (const args of [[], ["--wait", "1m"]]) await box.task("codex", args, 0, { command, env });
  const mcp = await connect(box, { command, env });
  assert.match(await mcp.spawn({ backend: "codex" }), /^reported/);
  assert.deepEqual(await mcp.close(), { code: 0, stderr: "" });
}
