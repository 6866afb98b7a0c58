import fs from "node:fs";
import { join } from "node:path";
import { ROOT } from "./sandbox.ts";

export function saveSettings(box, text) {
  fs.writeFileSync(join(box.folder("home", ".config", "harness-subagent"), "config.toml"), text);
}

export function addAgent(box, name, command) {
  saveSettings(box, `[agents.${name}]\ncommand = ${JSON.stringify(command)}\n`);
}

/** Sets up the stub as the agent "bot". Scripts and handlers are sent as source. */
export function stubAgent(
  box,
  scripts = (agent) => agent.say("VERDICT — done"),
  { handlers = {}, data = {} } = {},
) {
  const sources = Object.entries(handlers).map(([method, handler]) => [method, String(handler)]);
  fs.writeFileSync(
    join(box.stubs, "bot.json"),
    JSON.stringify({
      scripts: [scripts].flat().map(String),
      handlers: Object.fromEntries(sources),
      data,
    }),
  );
  const stub = join(ROOT, "tests", "support", "stub-agent.ts");
  addAgent(box, "bot", [Deno.execPath(), "run", "-qA", "--no-config", stub, box.stubs, "bot"]);
}

/** The parameters of each request of this kind that the stub got. */
export function requestsOf(box, method) {
  return box.logged("requests").filter((each) => each.method === method).map(({ params }) =>
    params
  );
}

export function promptsOf(box) {
  return requestsOf(box, "session/prompt").map(({ prompt: [{ text }] }) => text);
}
