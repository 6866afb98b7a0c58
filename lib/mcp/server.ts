/** The tools over MCP. */
import type { Readable, Writable } from "node:stream";
import type { RunResult } from "../capture/result.ts";
import { progressLine } from "../reply/live-lines.ts";
import type { Host } from "../system/host.ts";
import { SECOND } from "../text/duration.ts";
import { PRODUCT, VERSION } from "../version.ts";
import { INSTRUCTIONS } from "./instructions.ts";
import { Server, type ServerContext, serveStdio, StdioServerTransport } from "./sdk.ts";
import { loadTools, Toolbox } from "./toolbox.ts";

/** A longer message ends the connection. A task that is merely too long must get its refusal. */
const MESSAGE_BYTES = 64 * 1024 * 1024;

export interface Connection {
  input: Readable;
  output: Writable;
  /** Ends the connection from our side. */
  signal: AbortSignal;
  /** For faults of the connection, which have no call to answer. */
  onError(error: Error): void;
}

/** Resolves once the connection has ended and no work is left half done. */
export async function serve(host: Host, connection: Connection): Promise<void> {
  const { input, output, signal, onError } = connection;
  const toolbox = new Toolbox(host, await loadTools());
  const transport = new StdioServerTransport(input, output, { maxBufferSize: MESSAGE_BYTES });
  const served = serveStdio(() => serverFor(toolbox), { transport, onerror: onError });
  await new Promise<unknown>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => resolve(onclose?.());
    signal.addEventListener("abort", resolve);
  });
  await served.close();
  await toolbox.finish();
}

/** The SDK's plain server, since our options check their own values and say how to mend them. */
function serverFor(toolbox: Toolbox): Server {
  const server = new Server(
    { name: PRODUCT, version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler("tools/list", () => ({ tools: toolbox.list() }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: request }) => {
    const { text, isError = false } = await toolbox.call({
      name: params.name,
      given: params.arguments ?? {},
      signal: request.signal,
      onProgress: (elapsedMs, runs) => sendProgress(request, elapsedMs, runs),
    });
    return { content: [{ type: "text", text }], isError };
  });
  return server;
}

function sendProgress(
  request: ServerContext["mcpReq"],
  elapsedMs: number,
  runs: RunResult[],
): void {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return;
  const message = progressLine(runs) || "working";
  const params = { progressToken, progress: elapsedMs / SECOND, message };
  // The client may have gone since.
  request.notify({ method: "notifications/progress", params }).catch(() => {});
}
