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
import { TO_MAX } from "../model-table.ts";
import { amount, isoTime, type QuotaReply } from "../quota.ts";

const eventSchema = once(() =>
  z.object({
    event: z.string(),
    conversation_id: text,
    step_update: loose(z.object({
      step_index: count,
      step_type: text,
      state: text,
      text_delta: text,
      tool_name: text,
      tool_info: loose(z.object({ parameters: z.optional(z.unknown()) })),
    })),
    result: loose(z.object({
      conversation_id: text,
      status: text,
      response: text,
      error: text,
      finished_reason: text,
      denied_actions: loose(z.array(z.object({ action: text, display_name: text }))),
      usage: loose(
        z.object({ input_tokens: count, cache_read_tokens: count, output_tokens: count }),
      ),
    })),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

function readEvent(line: unknown): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  if (!event) return undefined;
  if (event.result) return readResult(event.result);
  const step = event.step_update;
  if (step?.step_type === "agent_response" && step.text_delta) {
    return [{ kind: "fragment", text: step.text_delta }];
  }
  if (step?.step_type === "tool") {
    const detail = toolDetail(step.tool_info?.parameters);
    const { tool_name: name = "tool", step_index: id, state } = step;
    const call: ChildEvent = { kind: "tool", name, detail, id };
    return state === "ERROR"
      ? [call, { kind: "tool-failed", action: `${name} ${detail}` }]
      : [call];
  }
  return sessionEvent(event.conversation_id);
}

function readResult(result: NonNullable<Event["result"]>): ChildEvent[] {
  const { input_tokens = 0, cache_read_tokens: cached = 0, output_tokens = 0 } = result.usage ?? {};
  // A turn that was cut off can still say SUCCESS.
  const cutOff = /timeout|interrupted|error/.test(result.finished_reason ?? "");
  const failure = result.error ||
    (cutOff ? `the turn was cut off (${result.finished_reason})` : undefined) ||
    ((result.status ?? "SUCCESS") === "SUCCESS" ? undefined : `the turn ended: ${result.status}`);
  const mayBeEcho = QUOTA.test(failure ?? "") && Boolean(result.response?.trim());
  return [
    ...sessionEvent(result.conversation_id),
    ...(result.denied_actions ?? []).map(({ action, display_name }): ChildEvent => (
      { kind: "denied", action: display_name ?? action ?? "an action" }
    )),
    ...usageEvent("session", { input: input_tokens + cached, cached, output: output_tokens }),
    { kind: "end", answer: result.response, failure, mayBeEcho },
  ];
}

const QUOTA = /RESOURCE_EXHAUSTED|quota reached/i;

function readStderr(line: string): ChildEvent[] {
  if (/conversation "[^"]*" not found/.test(line)) {
    return [{ kind: "no-session" }];
  }
  if (/^warning: --mode auto is not available/.test(line)) {
    return [{ kind: "warning", text: `agy may have refused commands: ${line}` }];
  }
  if (/^flags provided but not defined/.test(line)) {
    return [{ kind: "fatal", text: `${line} (agy 1.4.10 or later is needed: run agy update)` }];
  }
  // After these, agy can still exit 0 with half an answer.
  if (/^AGY_ERROR:|^error: .*quota reached|print timeout after/.test(line)) {
    return [{ kind: "fatal", text: line }];
  }
  const stuck = /quota reached|^Waiting for authentication/i.test(line);
  return stuck || QUOTA.test(line) ? [{ kind: "error", text: line, stuck }] : [];
}

const bucket = once(() =>
  z.object({
    id: text,
    window: text,
    remaining_fraction: amount,
    reset_time: isoTime,
  })
);
const groups = once(() => z.array(z.object({ name: text, buckets: loose(z.array(bucket())) })));
const usageSchema = once(() =>
  z.object({ command: z.object({ data: z.object({ groups: groups() }) }) })
);

function readQuota(stdout: string): QuotaReply | undefined {
  const windows = parseJson(stdout, usageSchema())?.command.data.groups.flatMap((group) =>
    (group.buckets ?? []).map(({ id, window = id, remaining_fraction: left, reset_time }) => ({
      name: window === "weekly" ? "7d" : window,
      models: group.name,
      usedPercent: left === undefined || left > 1 ? undefined : 100 * (1 - left),
      resetsAt: reset_time,
    }))
  );
  return windows && { windows };
}

export const agy: Adapter = {
  name: "agy",
  binary: "agy",
  aliases: ["antigravity", "antigravitycli"],
  efforts: TO_MAX,
  sessionKey: "conversation_id",
  preassignsSession: false,
  takesFolders: true,
  readOnlyMode: "none",
  droppedVariables: ["ANTIGRAVITY_AGENT", "ANTIGRAVITY_CONVERSATION_ID"],
  accountVariables: [],

  invocation: (request) => ({
    args: [
      ...["--input-format", "stream-json", "--output-format", "stream-json"],
      ...option(
        "--print-timeout",
        request.timeoutMs > 0 ? `${Math.ceil(request.timeoutMs / 1000)}s` : null,
      ),
      "--disable-slash-commands",
      ...["--mode", "auto", "--sandbox", "--settings", '{"toolPermission":"proceed-in-sandbox"}'],
      // This names the workspace. The run directory needs none: file tools write anywhere.
      ...repeated("--add-dir", [request.cwd, ...request.addDirs]),
      ...option("--log-file", request.logFile),
      ...option("--model", request.model),
      ...option("--effort", request.effort),
      ...option("--conversation", request.sessionId),
      ...request.userArgs,
    ],
    input: `${
      JSON.stringify({ event: "user", message: { role: "user", content: request.prompt } })
    }\n`,
  }),
  interactiveArgs: (id) => ["--conversation", id],
  reader: () => ({ event: readEvent, stderr: readStderr }),
  logErrors: /RESOURCE_EXHAUSTED \(code 429\).*/g,

  loginCommand: "agy",
  keyVariables: [],
  loginCheck: {
    args: ["models"],
    // A network failure exits 1 as well.
    read: ({ code, stdout, stderr }) =>
      /please sign in/i.test(stdout + stderr) ? false : code === 0 || undefined,
  },
  catalogue: {
    args: ["models"],
    read: ({ stdout }) =>
      Array.from(stdout.matchAll(/^(\S+)\t/gm), ([, id = ""]) => unpriced("agy", id)),
  },
  quota: {
    args: ["-p", "/usage", "--output-format", "json"],
    since: "1.1.11",
    needsLogin: true,
    read: ({ stdout }) => readQuota(stdout),
  },
  updateArgs: ["update"],
};
