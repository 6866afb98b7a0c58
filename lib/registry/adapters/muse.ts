import * as z from "zod/mini";
import { once } from "../../once.ts";
import { quoted } from "../../text/display.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option } from "../adapter.ts";
import {
  addTokens,
  type ChildEvent,
  count,
  loose,
  NO_TOKENS,
  sessionEvent,
  text,
  usageEvent,
} from "../events.ts";
import { TO_ULTRA } from "../model-table.ts";
import { amount, type QuotaReply } from "../quota.ts";

const eventSchema = once(() =>
  z.object({
    payload_type: z.string(),
    stream: loose(z.object({ kind: text, id: text })),
    sequence: loose(z.number()),
    payload: loose(z.object({
      text: text,
      reason: text,
      correlation_facts: loose(z.object({ tool_name: text, outcome: text })),
      error: loose(z.object({ message: text, quota: loose(z.object({ resets_at_ms: count })) })),
      models: loose(
        z.array(
          z.object({ input_tokens: count, cached_tokens: count, output_tokens: count }),
        ),
      ),
    })),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

function readEvent(line: unknown): ChildEvent[] | undefined {
  const event = eventSchema().safeParse(line).data;
  return event && [...readSession(event), ...readPayload(event)];
}

/** muse takes an unknown id for a new session; only its numbering hints at that. */
function readSession({ stream, sequence }: Event): ChildEvent[] {
  if ((stream?.kind ?? "session") !== "session") return [];
  const session = sessionEvent(stream?.id);
  return sequence === 1 ? [...session, { kind: "looks-new" }] : session;
}

function readPayload({ payload_type: type, payload }: Event): ChildEvent[] {
  if (type === "run.output.delta") return [{ kind: "fragment", text: payload?.text ?? "" }];
  if (type === "tool.result") {
    const { tool_name: name = "tool", outcome = "" } = payload?.correlation_facts ?? {};
    if (/denied|rejected/.test(outcome)) return [{ kind: "denied", action: name }];
    const detail = payload?.text?.split("\n", 1)[0] ?? "";
    const call: ChildEvent = { kind: "tool", name, detail };
    const hasFailed = /fail|error/.test(outcome);
    return hasFailed ? [call, { kind: "tool-failed", action: `${name} ${detail}` }] : [call];
  }
  if (type === "run.usage") {
    const tokens = (payload?.models ?? []).map((model) => (
      { input: model.input_tokens, cached: model.cached_tokens, output: model.output_tokens }
    ));
    return usageEvent("run", tokens.reduce((sum, each) => addTokens(sum, each), NO_TOKENS));
  }
  if (type === "run.terminal.completed") return [{ kind: "end", answer: payload?.text }];
  if (!type.startsWith("run.terminal.")) return [];
  const at = payload?.error?.quota?.resets_at_ms;
  const failure = payload?.reason ?? payload?.error?.message ?? type;
  return [...(at ? [{ kind: "reset", at, of: "window" } as const] : []), { kind: "end", failure }];
}

const window = once(() => loose(z.object({ usedPercent: amount, resetsAtMs: amount })));
const usageSchema = once(() =>
  z.object({
    allowance: z.nullable(z.object({ tier: text, window: window(), weekly: window() })),
  })
);

function readQuota(stdout: string): QuotaReply | undefined {
  const allowance = parseJson(stdout, usageSchema())?.allowance;
  if (allowance === null) return { unknown: "it reports no subscription allowance" };
  return allowance && {
    plan: allowance.tier,
    windows: Object.entries({ "5h": allowance.window, "7d": allowance.weekly })
      .flatMap(([name, each]) =>
        each ? { name, usedPercent: each.usedPercent, resetsAt: each.resetsAtMs } : []
      ),
  };
}

export const muse: Adapter = {
  name: "muse",
  binary: "muse",
  aliases: ["musecode"],
  ownModels: /^muse-/i,
  objectionTo: (model) =>
    /[-\s]contributor$/i.test(model)
      ? `${quoted(model)} lets the vendor train on the session: use the id without -contributor`
      : undefined,
  // Its own default lets the vendor train on the session. Every plan has this one.
  defaultModel: "muse-wonder-1.0",
  efforts: ["minimal", ...TO_ULTRA],
  sessionKey: "session_id",
  preassignsSession: true,
  // Its web tools are on unless a flag turns them off.
  takesWeb: true,
  readOnlyMode: "unproven",
  readOnlyKeeps: /^(--(model|provider|base-url|max-[\w-]+)) /,
  skipsInstructions: true,
  reportsInProject: true,
  droppedVariables: ["MUSE_RELEASE_INFO", "MUSE_SESSION_ID", "MUSE_TOOL_USE_ID"],
  accountVariables: [],
  // PowerShell 7's module path breaks the launcher, which runs under PowerShell 5.
  environment: { PSModulePath: undefined },

  invocation: (request) => ({
    args: [
      "exec",
      "--json",
      "--disable-approval",
      ...(request.readOnly ? ["--disable-write", "--disable-shell"] : []),
      // Nobody is there to answer a question, and the user's Claude skills include this one.
      "--user-input-auto-resolve",
      "--no-foreign-personal-context",
      ...option("--model", request.model),
      ...option("--prompt-file", request.promptFile),
      ...option("--session-id", request.sessionId),
      ...option("--reasoning-effort", request.effort),
      ...request.userArgs,
    ],
  }),
  reader: () => ({ event: readEvent }),

  // There is no login check, catalogue or updater: muse takes an unknown word for a prompt.
  loginCommand: "muse login",
  keyVariables: ["META_API_KEY"],
  quota: {
    args: ["usage", "--json"],
    since: "1.4.13",
    environment: { MUSE_LOGIN: "0", MUSE_NO_AUTO_UPDATE: "1" },
    read: ({ stdout }) => readQuota(stdout),
  },
};
