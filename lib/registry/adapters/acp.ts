/** Any agent from the settings that speaks the Agent Client Protocol. */
import * as z from "zod/mini";
import type { Turn } from "../acp-bridge.ts";
import type { Adapter } from "../adapter.ts";
import { loose, text } from "../events.ts";
import { ACP_GREETING, rpcQuestion } from "../rpc.ts";
import { AcpReader, agentSessionId } from "./acp/reader.ts";

/** `--version` would be answered by `npx` or `node`, and would not show that it speaks ACP. */
const greeting = rpcQuestion(
  [],
  ACP_GREETING,
  () => z.object({ protocolVersion: z.literal(1), agentInfo: loose(z.object({ version: text })) }),
  ({ result }) => result && (result.agentInfo?.version || "installed"),
);

export function acpAdapter(name: string, command: string[]): Adapter {
  const [binary = name, ...args] = command;
  return {
    name,
    binary,
    agentCommand: command,
    aliases: [],
    efforts: [],
    sessionKey: "session_id",
    preassignsSession: false,
    // Many agents write without asking, so refusing their requests proves nothing.
    readOnlyMode: "copy",
    // Some cannot read or write outside the project, and each has its own file of instructions.
    reportsInProject: true,
    skipsInstructions: true,
    droppedVariables: [],
    accountVariables: ["OPENAI_MODEL"],

    invocation({ prompt, cwd, sessionId, model, effort, readOnly, userArgs }) {
      const session = sessionId && agentSessionId(sessionId);
      const turn: Turn = { prompt, cwd, sessionId: session, model, effort, readOnly };
      return { args: [...args, ...userArgs], bridgedTurn: turn };
    },
    reader: () => new AcpReader(),

    loginCommand: name,
    keyVariables: [],
    versionCheck: {
      args,
      ...greeting,
      fix: `check [agents.${name}] in the settings: asked for ACP, its command`,
    },
  };
}
