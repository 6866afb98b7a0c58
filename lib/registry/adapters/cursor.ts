import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option, repeated, unpriced } from "../adapter.ts";
import {
  type ChildEvent,
  count,
  loose,
  sessionEvent,
  text,
  toolDetail,
  usageEvent,
} from "../events.ts";
import { TO_ULTRA } from "../model-table.ts";
import { messageField, textOf } from "./content-blocks.ts";

const eventSchema = once(() =>
  z.object({
    type: z.string(),
    subtype: text,
    session_id: text,
    message: messageField(),
    tool_call: loose(z.record(
      z.string(),
      loose(z.object({
        args: z.optional(z.unknown()),
        /** Its one key names the outcome, such as `success`, `failure` or `rejected`. */
        result: loose(z.record(z.string(), loose(z.object({ exitCode: loose(z.number()) })))),
      })),
    )),
    result: text,
    is_error: loose(z.boolean()),
    usage: loose(z.object({
      inputTokens: count,
      cacheReadTokens: count,
      cacheWriteTokens: count,
      outputTokens: count,
    })),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

function readEvent(line: unknown): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  if (!event) return undefined;
  switch (event.type) {
    case "system":
      return sessionEvent(event.session_id);
    case "assistant":
      return [{ kind: "message", text: textOf(event.message) }];
    case "tool_call":
      return readToolCall(event);
    case "retry":
    case "connection":
      return [{ kind: "notice", text: `${event.type} ${event.subtype ?? ""}` }];
    case "result":
      return readResult(event);
    default:
      return [];
  }
}

function readToolCall({ subtype, tool_call = {} }: Event): ChildEvent[] {
  return Object.entries(tool_call).flatMap(([key, call]): ChildEvent[] => {
    if (!call) return [];
    const name = key.replace(/ToolCall$/, "");
    const detail = toolDetail(call.args);
    if (subtype === "started") return [{ kind: "tool", name, detail }];
    const action = `${name} ${detail}`;
    const outcomes = Object.keys(call.result ?? {}).join();
    if (/rejected|denied/i.test(outcomes)) return [{ kind: "denied", action }];
    const exitCode = (call.result?.failure ?? call.result?.success)?.exitCode;
    const hasFailed = exitCode || /failure|error|timeout|notFound/i.test(outcomes);
    return hasFailed ? [{ kind: "tool-failed", action, exitCode }] : [];
  });
}

function readResult({ session_id, usage, is_error, result, subtype }: Event): ChildEvent[] {
  const cached = usage?.cacheReadTokens ?? 0;
  const input = (usage?.inputTokens ?? 0) + (usage?.cacheWriteTokens ?? 0) + cached;
  return [
    ...sessionEvent(session_id),
    ...usageEvent("run", { input, cached, output: usage?.outputTokens ?? 0 }),
    // `result` glues all messages together, which can leave a verdict in mid-line.
    is_error
      ? { kind: "end", failure: result || subtype || "failed" }
      : { kind: "end", fallbackAnswer: result },
  ];
}

export const cursor: Adapter = {
  name: "cursor",
  // Its other name, `agent`, is also grok's.
  binary: "cursor-agent",
  aliases: ["cursoragent", "cursorcli", "grokbot"],
  efforts: ["none", "minimal", ...TO_ULTRA, "extra-high"],
  modelWithEffort(model, effort, listed) {
    if (model.endsWith(`-${effort}`)) return model;
    const ids = [`${model}-${effort}`, model.replace(/(-fast)?$/, `-${effort}$1`)];
    return ids.find((id) => listed.some((each) => each.id === id)) ?? `${model}[effort=${effort}]`;
  },
  sessionKey: "session_id",
  preassignsSession: false,
  takesFolders: true,
  readOnlyMode: "unproven",
  readOnlyKeeps: /^(-H|--(model|header|api-key|endpoint)) /,
  droppedVariables: ["CURSOR_AGENT", "CURSOR_CONVERSATION_ID", "CURSOR_INVOKED_AS"],
  projectFiles: [".cursor/cli.json", ".cursorignore"],
  accountVariables: ["CURSOR_CONFIG_DIR", "CURSOR_API_ENDPOINT"],

  invocation: (request) => ({
    args: [
      "-p",
      "--trust",
      ...(request.readOnly ? ["--mode", "ask"] : ["--force"]),
      ...["--output-format", "stream-json"],
      ...option("--workspace", request.cwd),
      ...repeated("--add-dir", [...request.addDirs, request.runDirectory]),
      ...option("--model", request.model),
      ...option("--resume", request.sessionId),
      ...request.userArgs,
    ],
    input: request.prompt,
  }),
  interactiveArgs: (id) => ["--resume", id],
  reader: () => ({
    event: readEvent,
    // It can exit 0 after this refusal, or hang.
    stderr: (line) => /Workspace Trust Required/i.test(line) ? [{ kind: "fatal", text: line }] : [],
  }),

  loginCommand: "cursor-agent login",
  keyVariables: ["CURSOR_API_KEY"],
  loginCheck: {
    // It exits 0 when logged out.
    args: ["status", "--format", "json"],
    read: ({ stdout, stderr }) =>
      parseJson(stdout, z.object({ isAuthenticated: z.boolean() }))?.isAuthenticated ??
        (/not logged in/i.test(stdout + stderr) ? false : /logged in/i.test(stdout) || undefined),
  },
  catalogue: {
    args: ["models"],
    read: ({ stdout }) =>
      Array.from(stdout.matchAll(/^\s*(\S+) - /gm), ([, id = ""]) => unpriced("cursor", id)),
  },
  updateArgs: ["update"],
};
