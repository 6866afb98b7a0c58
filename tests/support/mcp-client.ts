/** A bare MCP client, which also holds the server to what it promises of every result. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { COMMAND, eventually } from "./sandbox.ts";
import { test } from "./test.ts";

export const idIn = (text) => /\d{8}-\d{6}-[0-9a-f]{6}/.exec(text)[0];

export async function connect(box, { env, cwd = box.root, command = COMMAND } = {}) {
  const child = new Deno.Command(command[0], {
    args: [...command.slice(1), "mcp"],
    cwd,
    clearEnv: true,
    env: { ...box.env, ...env },
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const input = child.stdin.getWriter();
  const write = (line) => input.write(new TextEncoder().encode(`${line}\n`));
  const send = (message) => write(JSON.stringify({ jsonrpc: "2.0", ...message }));
  let [output, lastId] = ["", 0];
  const reading = child.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (output += text) }));
  const stderr = new Response(child.stderr).text();
  /** It throws for any line of stdout that is not the protocol's. */
  const received = () => output.split("\n").slice(0, -1).map((line) => JSON.parse(line));

  const client = {
    child,
    write,
    received,
    begin(method, params) {
      const id = ++lastId;
      send({ id, method, params });
      return {
        result: async () => (await eventually(() => received().find((m) => m.id === id))).result,
        cancel: () => send({ method: "notifications/cancelled", params: { requestId: id } }),
      };
    },
    start: (name, args, _meta) => client.begin("tools/call", { name, arguments: args, _meta }),
    async call(name, args = {}, { fails = false, meta } = {}) {
      const { content: [{ text }], isError } = await client.start(name, args, meta).result();
      assert.equal(isError, fails, text);
      assert.ok(Buffer.byteLength(text) < 20_000, `${Buffer.byteLength(text)} bytes`);
      return text;
    },
    async close() {
      await input.close().catch(() => {});
      const [{ code }] = await Promise.all([child.status, reading]);
      assert.ok(received().every(({ jsonrpc }) => jsonrpc === "2.0") && output.endsWith("\n"));
      return { code, stderr: await stderr };
    },
  };
  const clientInfo = { name: "test", version: "1" };
  client.greeting = await client
    .begin("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }).result();
  await send({ method: "notifications/initialized" });
  return withShortcuts(box, client);
}

export function withShortcuts(box, client) {
  return Object.assign(client, {
    fails: (name, args) => client.call(name, args, { fails: true }),
    spawn: (args, options) =>
      client.call("spawn", { project: box.project, task: "Fix it", ...args }, options),
    /** Makes the call that a line of advice names. */
    follow(text, lead, options) {
      const [, name, args] = new RegExp(`${lead}.*?(\\w+) (\\{.*\\})`).exec(text) ??
        assert.fail(text);
      return client.call(name, JSON.parse(args), options);
    },
    /** Every page of a result, joined. */
    async whole(name, args) {
      for (let [page, text] = [1, ""];; page++) {
        const [, count = 1, body] = /^(?:page \d+ of (\d+).*\n)?([^]*)/
          .exec(await client.call(name, { ...args, page }));
        text += body;
        if (page === Number(count)) return text;
      }
    },
  });
}

/** A test with a server, started outside the project as a plugin's is. */
export function serverTest(name, body, ...unmet) {
  test(name, async (box) => {
    const client = await connect(box);
    try {
      await body(box, client);
    } finally {
      await client.close();
    }
  }, ...unmet);
}
