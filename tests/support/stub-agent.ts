/**
 * A stand-in for an ACP agent: `stub-agent.ts FOLDER NAME`. FOLDER/NAME.json holds a test's scripts,
 * one for each prompt of a session, and handlers that replace the usual ones.
 */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

const [folder, name] = Deno.args;
const { scripts, handlers, data } = JSON.parse(
  fs.readFileSync(join(folder, `${name}.json`), "utf8"),
);
(globalThis.life = Deno.createSync(join(folder, `alive-${crypto.randomUUID()}`))).lockSync(true);

const revive = (source) => (0, eval)(`(${source})`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const turnsFile = (id) => join(folder, `turns-${btoa(id).replaceAll("/", "_")}`);
const waiting = new Map();
const cancelled = Promise.withResolvers();

const select = (category, ...values) => ({
  id: `${category}-option`,
  type: "select",
  name: category,
  category,
  currentValue: values[0],
  options: values.map((value) => ({ value, name: value.toUpperCase() })),
});
const configOptions = [select("model", "small", "v/big"), select("thought_level", "low", "high")];

const agent = {
  data,
  sleep,
  sessionId: data.sessionId ?? crypto.randomUUID(),
  exit: Deno.exit,
  hang: () => sleep(120_000),
  cancelled: cancelled.promise.then(() => ({ stopReason: "cancelled" })),
  ignoreTerm: () => process.on("SIGTERM", () => {}),
  write: (path, content) => fs.writeFileSync(path, content),
  signal: (sign) => fs.writeFileSync(join(folder, `sign-${sign}`), ""),
  async until(sign) {
    while (!fs.existsSync(join(folder, `sign-${sign}`))) await sleep(20);
  },
  update: (sessionUpdate, fields, sessionId = agent.sessionId) =>
    send({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } }),
  say: (text, sessionId) =>
    agent.update("agent_message_chunk", { content: { type: "text", text } }, sessionId),
  /** Resolves once it is answered, with a result or with an error. */
  request(method) {
    send({ id: method, method, params: {} });
    return new Promise((resolve) => waiting.set(method, resolve));
  },
  /** Resolves to the kind of the option that was chosen, or to "cancelled". */
  ask(title, kinds = ["allow_always", "allow_once", "reject_always", "reject_once"]) {
    const id = crypto.randomUUID();
    const options = kinds.map((kind) => ({ kind, name: kind, optionId: kind }));
    const toolCall = { toolCallId: id, kind: "execute", title, rawInput: { command: title } };
    const params = { sessionId: agent.sessionId, toolCall, options };
    send({ id, method: "session/request_permission", params });
    return new Promise((resolve) => waiting.set(id, resolve))
      .then(({ outcome }) => outcome.optionId ?? outcome.outcome);
  },
};

function reopen({ sessionId }) {
  if (!fs.existsSync(turnsFile(sessionId))) throw { code: -32002, message: "Resource not found" };
  agent.sessionId = sessionId;
  return { configOptions };
}

const HANDLERS = {
  initialize: () => ({
    protocolVersion: 1,
    agentInfo: { name, version: "4.5.6" },
    agentCapabilities: data.can ?? { sessionCapabilities: { resume: {} } },
  }),
  "session/new": () => ({ sessionId: agent.sessionId, configOptions }),
  "session/resume": reopen,
  "session/load": reopen,
  "session/cancel": cancelled.resolve,
  "session/set_config_option"({ configId, value }) {
    const option = configOptions.find(({ id }) => id === configId);
    if (option.options.some((each) => each.value === value)) option.currentValue = value;
    return { configOptions };
  },
  async "session/prompt"({ prompt: [{ text }] }) {
    agent.prompt = text;
    fs.appendFileSync(turnsFile(agent.sessionId), "x");
    const turns = fs.statSync(turnsFile(agent.sessionId)).size;
    return await revive(scripts[turns - 1] ?? scripts.at(-1))(agent) ?? { stopReason: "end_turn" };
  },
};

async function serve({ id, method, params }) {
  const entry = {
    name,
    method,
    params,
    cwd: Deno.cwd(),
    run: Deno.env.get("HARNESS_SUBAGENT_RUN"),
  };
  fs.appendFileSync(join(folder, "requests.jsonl"), `${JSON.stringify(entry)}\n`);
  try {
    if (!handlers[method] && !HANDLERS[method]) throw { code: -32601, message: "Method not found" };
    const result =
      await (handlers[method] ? revive(handlers[method])(agent) : HANDLERS[method](params));
    if (id !== undefined) send({ id, result });
  } catch (error) {
    send({ id, error });
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.method) serve(message);
  else waiting.get(message.id)?.(message.result);
}
if (data.outlivesInput) await agent.hang();
Deno.exit(0);
