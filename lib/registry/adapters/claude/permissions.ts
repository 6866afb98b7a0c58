/** What claude may do in a run, and how the user's own rules and settings are kept. */
import * as z from "zod/mini";
import { Refusal } from "../../../errors.ts";
import { once } from "../../../once.ts";
import { quoted } from "../../../text/display.ts";
import { parseJson } from "../../../text/json.ts";
import { type LaunchRequest, option, type ReadOnlySetup } from "../../adapter.ts";
import { flag } from "../../events.ts";
import { mergeSettings } from "../../settings.ts";
import { flagsIn, splitArgs } from "../../user-args.ts";

const READING_TOOLS = "Read,Glob,Grep";
const WEB_TOOLS = ["WebSearch", "WebFetch"];
/** Without Git Bash, the shell on Windows is `PowerShell`. */
const WRITING_TOOLS = "Bash,PowerShell,Read,Edit,Write,NotebookEdit,Glob,Grep,Monitor,TaskStop";

/** Where the user has turned claude's sandbox on, it would approve every command by itself. */
const READ_ONLY_SETTINGS = { disableAllHooks: true, sandbox: { autoAllowBashIfSandboxed: false } };
/** Well within the 8,191 characters that cmd.exe takes, after quoting. */
const POLICY_LIMIT = 3000;

/** A read-only run's `readOnlyArgs` are the deny rules for a shell, or nothing if it gets none. */
export function permissions(
  { readOnly, readOnlyArgs = [], web, fallback }: LaunchRequest,
): string[] {
  const allowed = web ? WEB_TOOLS : [];
  const tools = (...names: string[]): string[] => ["--tools", [...names, ...allowed].join()];
  const allow = option("--allowedTools", allowed.join() || null);
  if (!readOnly) {
    return [
      "--permission-mode",
      fallback ? "acceptEdits" : "auto",
      ...tools(WRITING_TOOLS),
      ...allow,
    ];
  }
  const [denied] = readOnlyArgs;
  // Our policy voids `--allowedTools` too.
  const reading = denied === undefined
    ? [...tools(READING_TOOLS), ...allow]
    : [...tools("Bash", READING_TOOLS), "--managed-settings", policy(JSON.parse(denied), allowed)];
  // Plan mode passes shell writes to a check, and `--tools` leaves MCP tools on.
  return ["--permission-mode", "dontAsk", ...reading, "--strict-mcp-config"];
}

/** The user's arguments and our settings. claude takes one `--settings`, so two are merged. */
export function withSettings(
  { readOnly, effort, userArgs }: Pick<LaunchRequest, "readOnly" | "effort" | "userArgs">,
): string[] {
  if (!readOnly && effort === null) return [...userArgs];
  const given = flagsIn(userArgs).findLast(({ name }) => name === "--settings")?.values[0] ?? "{}";
  const own = parseJson(given, z.record(z.string(), z.unknown()));
  if (!own && !readOnly) return [...userArgs];
  if (!own) {
    throw new Refusal(
      `a read-only run cannot add to the file ${quoted(given)} in [clis.claude] args: give ` +
        "those settings there as JSON, or move them to claude's own settings",
    );
  }
  // This variable beats `--effort`, whether it is inherited or set in the user's settings.
  const ofEffort = effort === null ? {} : { env: { CLAUDE_CODE_EFFORT_LEVEL: effort } };
  const merged = mergeSettings(own, readOnly ? READ_ONLY_SETTINGS : {}, ofEffort);
  return ["--settings", JSON.stringify(merged), ...splitArgs(userArgs, /^--settings /).others];
}

const ruleList = once(() => z.optional(z.array(z.string())));
const rulesSchema = once(() =>
  z.object({
    allowManagedPermissionRulesOnly: flag,
    permissions: z.optional(z.object({ allow: ruleList(), ask: ruleList(), deny: ruleList() })),
  })
);
export const settingsReply = once(() =>
  z.object({
    effective: rulesSchema(),
    sources: z.array(z.object({ source: z.string(), settings: rulesSchema() })),
  })
);

export function policy(deny: string[], allow: string[] = []): string {
  const permissions = { deny, ...(allow.length > 0 && { allow }) };
  return JSON.stringify({ allowManagedPermissionRulesOnly: true, permissions });
}

/**
 * With no allow rule, claude runs only the commands that it knows to be read-only. Our policy voids
 * the user's rules, so those that forbid are carried over. In any doubt there is no shell.
 */
export function readOnlyShell(
  reply: z.infer<ReturnType<typeof settingsReply>> | undefined,
): ReadOnlySetup {
  const { effective, sources = [] } = reply ?? {};
  // An administrator's policy displaces ours.
  const inForce = sources.find(({ source }) => source === "policySettings")?.settings;
  const { deny = [], ask = [] } = effective?.permissions ?? {};
  const ours = JSON.stringify([...deny, ...ask]);
  // A path with one leading slash is relative to the file that holds the rule.
  const holds = inForce?.allowManagedPermissionRulesOnly && !inForce.permissions?.allow?.length &&
    ours.length <= POLICY_LIMIT && !/\(\/(?!\/)/.test(ours);
  return { args: holds ? [ours] : [] };
}
