import { join } from "node:path";
import * as z from "zod/mini";
import { once } from "../../once.ts";
import { parseJson } from "../../text/json.ts";
import { type Adapter, option, type ReadOnlySetup, unpriced } from "../adapter.ts";
import { flag, loose, text } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import { amount, isoTime, refusedQuota } from "../quota.ts";
import { ACP_GREETING, ACP_NEEDS_LOGIN, rpcQuestion } from "../rpc.ts";
import { grokReader } from "./grok/reader.ts";

/** `--tools` leaves the two MCP tools on, and fails open on an unknown name: hence the rest. */
const readOnly = (web: boolean): string[] => [
  ...["--tools", `read_file,grep,list_dir${web ? ",web_search,web_fetch" : ""}`],
  ...["--disallowed-tools", "use_tool,search_tool"],
  ...["Edit", "Write", "Bash"].flatMap((tool) => ["--deny", tool]),
];

/** grok also runs the hooks and MCP servers that were set up for other agents. */
const NO_BORROWED_ADD_ONS = Object.fromEntries(
  ["CLAUDE", "CODEX", "CURSOR"]
    .flatMap((agent) => [`GROK_${agent}_HOOKS_ENABLED`, `GROK_${agent}_MCPS_ENABLED`])
    .map((name) => [name, "false"]),
);

const addOns = once(() => z.array(z.object({ disabled: flag })));
const inspectionSchema = once(() => z.object({ hooks: addOns(), mcpServers: addOns() }));

/** grok has no flag that turns off its own hooks and MCP servers. */
function readInspection(stdout: string): ReadOnlySetup {
  const found = parseJson(stdout, inspectionSchema());
  if (!found) return { args: [], gap: "hooks and MCP servers, which grok inspect failed to list" };
  const active = Object.entries({ hooks: found.hooks, "MCP servers": found.mcpServers })
    .filter(([, all]) => all.some(({ disabled }) => !disabled));
  return { args: [], gap: active.map(([kind]) => kind).join(" and ") || undefined };
}

/** The prompt `/usage` would call the model. */
const billingQuestion = rpcQuestion(
  [{ id: 1, ...ACP_GREETING }],
  { method: "_x.ai/billing", params: {} },
  () =>
    z.object({
      subscription_tier: text,
      config: z.object({
        creditUsagePercent: amount,
        currentPeriod: loose(z.object({ type: text, end: isoTime })),
      }),
    }),
  ({ result, error }) => {
    if (!result) return refusedQuota(error, ACP_NEEDS_LOGIN);
    const { creditUsagePercent: usedPercent, currentPeriod: period } = result.config;
    const name = period?.type?.toLowerCase().replace(/.*_/, "").replace("weekly", "7d");
    return {
      plan: result.subscription_tier,
      windows: [{ name, usedPercent, resetsAt: period?.end }],
    };
  },
);

export const grok: Adapter = {
  name: "grok",
  binary: "grok",
  aliases: ["grokbuild"],
  ownModels: /^grok-/i,
  efforts: ["none", "minimal", ...TO_MAX],
  sessionKey: "session_id",
  preassignsSession: true,
  // It is not confined to the project.
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps: /^(-m|--(model|oauth|max-turns|deny|disable-web-search|sandbox)) /,
  readOnlyCheck: () => ({
    args: ["inspect", "--json"],
    environment: NO_BORROWED_ADD_ONS,
    read: ({ stdout }) => readInspection(stdout),
  }),
  skipsInstructions: true,
  droppedVariables: ["GROK_AGENT", "GROK_SESSION_ID"],
  projectFiles: [".grok/config.toml"],
  accountVariables: ["GROK_HOME", "GROK_OAUTH2_*", "GROK_SANDBOX"],
  // `--no-subagents` has no effect on a headless run, and a workflow starts agents too.
  environment: { GROK_SUBAGENTS: "0", GROK_WORKFLOWS: "0" },

  invocation: (request) => ({
    args: [
      ...["--permission-mode", "auto"],
      ...(request.readOnly ? readOnly(request.web) : []),
      ...option("-m", request.model),
      ...option("--cwd", request.cwd),
      ...option("--prompt-file", request.promptFile),
      // Without it, a long prompt is cut.
      "--verbatim",
      // It would wait ten minutes for a dev server, and never reads a late command's result.
      "--no-wait-for-background",
      ...["--output-format", "streaming-messages-json"],
      ...option("--effort", request.effort),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
      ...request.userArgs,
    ],
    environment: {
      ...(request.readOnly && NO_BORROWED_ADD_ONS),
      ...(request.web && { GROK_WEB_FETCH: "1" }),
    },
  }),
  interactiveArgs: (id) => ["--resume", id],
  reader: grokReader,
  sessionFile({ home, environment, files }, id) {
    const sessions = join(environment.GROK_HOME || join(home, ".grok"), "sessions");
    return files.names(sessions).map((name) => join(sessions, name, id, "chat_history.jsonl"))
      .find(files.exists);
  },
  hasLiveUsage: true,

  loginCommand: "grok login",
  keyVariables: ["XAI_API_KEY"],
  loginCheck: {
    args: ["models"],
    read({ stdout, stderr }) {
      if (/not (authenticated|logged in|signed in)/i.test(stdout + stderr)) return false;
      return /You are (logged in|using|authenticated)|using its own API key/.test(stdout) ||
        undefined;
    },
  },
  catalogue: {
    args: ["models"],
    read: ({ stdout }) =>
      Array.from(stdout.matchAll(/^ +[*-] (\S+)/gm), ([, id = ""]) => unpriced("grok", id)),
  },
  quota: {
    args: ["agent", "--no-leader", "stdio"],
    environment: NO_BORROWED_ADD_ONS,
    ...billingQuestion,
  },
  updateArgs: ["update"],
};
