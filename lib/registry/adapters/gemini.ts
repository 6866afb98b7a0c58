import { join } from "node:path";
import { stringify as toToml } from "smol-toml";
import * as z from "zod/mini";
import { Refusal } from "../../errors.ts";
import { quoted } from "../../text/display.ts";
import { parseJson } from "../../text/json.ts";
import {
  type Adapter,
  type Invocation,
  type LaunchRequest,
  option,
  repeated,
  unpriced,
} from "../adapter.ts";
import { finishReasonLog } from "./gemini/finish-reason.ts";
import { GEMINI_VERSION, GeminiReader } from "./gemini/reader.ts";
import { sessionFile } from "./gemini/session.ts";
import { ownFolder, parseSettings, projectBans, trustsProject } from "./gemini/settings.ts";

const WEB_TOOLS = ["google_web_search", "web_fetch"];
/** A model that enters plan mode can leave it again with every tool allowed. */
const NEVER = ["invoke_agent", "enter_plan_mode", "exit_plan_mode"];
/** They are named one by one, as a rule that allowed reading would void the user's own bans. */
const WRITING_TOOLS = [
  ...["run_shell_command", "write_file", "replace", "save_memory", "activate_skill"],
  ...["mcp_*", "discovered_tool_*"],
];

/** What we deny beats every rule of the user's, and what we allow gives way to any. */
function policy(request: LaunchRequest): string {
  const { readOnly, web } = request;
  const whenReadOnly = readOnly ? [...WRITING_TOOLS, ...projectBans(request)] : [];
  const denied = [...NEVER, ...whenReadOnly, ...(web ? [] : WEB_TOOLS)];
  const allowed = [...(readOnly ? [] : ["run_shell_command"]), ...(web ? WEB_TOOLS : [])];
  const allowance = { priority: 0, allowRedirection: true, allowCommandSubstitution: true };
  return toToml({
    rule: [
      { toolName: denied, decision: "deny", priority: 999 },
      ...allowed.map((toolName) => ({ toolName, decision: "allow", ...allowance })),
    ],
  });
}

/** gemini would look for two files, and pass over a policy that it does not find. */
function withoutComma(path: string): string {
  if (!path.includes(",")) return path;
  throw new Refusal(
    `gemini cannot take the path ${quoted(path)}: use a folder with no comma in it`,
  );
}

/** Each policy flag replaces the user's own policies, so those are named again. */
function permissions({ readOnly, policyFile, user }: LaunchRequest): string[] {
  const { policyPaths = [], adminPolicyPaths = [] } = parseSettings(user.settings);
  const standard = join(ownFolder(user.home, user.environment), "policies");
  const withOurs = (flag: string, own: string[]): string[] =>
    repeated(flag, [policyFile, ...own].map(withoutComma));
  return [
    ...["--approval-mode", readOnly ? "default" : "auto_edit"],
    ...withOurs("--policy", policyPaths.length > 0 ? policyPaths : [standard]),
    ...(readOnly
      ? [
        ...withOurs("--admin-policy", adminPolicyPaths),
        ...["--extensions", "none", "--allowed-mcp-server-names", "harness-subagent-none"],
      ]
      : []),
  ];
}

/** gemini takes any `@word` for a file to paste in, even for part of a file's name. */
const MENTION = /(?<!\\)@(?=\S)/g;

function input({ prompt, promptFile, images }: LaunchRequest): string {
  // It would drop a mention of an image outside the project without a word.
  const looks = images.map((image) => `\nFirst look at this image with read_file: ${image}\n`);
  const text = prompt + looks.join("");
  if (text.search(MENTION) === -1) return text;
  const note = "A backslash was put before each @ in this message. It is not part of the text, " +
    `nor of any path. The exact text is in ${promptFile}.`;
  return `${text}\n${note}\n`.replace(MENTION, "\\@");
}

/** The project's settings, hooks included, are read before `--skip-trust` overrides this. */
function trust(request: LaunchRequest): string | undefined {
  if (request.readOnly) return "false";
  // A copy is trusted as its project is, or it would lose the bans in those settings.
  const isCopy = request.cwd !== request.projectFolders.at(-1);
  return isCopy && trustsProject(request) ? "true" : undefined;
}

function invocation(request: LaunchRequest): Invocation {
  const log = finishReasonLog(request);
  return {
    args: [
      "--skip-trust",
      // Only so does the stream have a command's exit code.
      "--debug",
      ...["--output-format", "stream-json"],
      ...log.args,
      ...permissions(request),
      ...repeated(
        "--include-directories",
        [...request.addDirs, request.runDirectory].map(withoutComma),
      ),
      ...option("--model", request.model),
      ...option(request.resuming ? "--resume" : "--session-id", request.sessionId),
      ...request.userArgs,
    ],
    input: input(request),
    policy: policy(request),
    environment: {
      ...log.environment,
      GEMINI_CLI_TRUST_WORKSPACE: trust(request),
    },
    warning: log.warning,
  };
}

/** A question is answered sooner if gemini does not first start itself again with a larger heap. */
const AT_ONCE = { GEMINI_CLI_NO_RELAUNCH: "true" };
const NOT_LOGGED_IN = 41;

export const gemini: Adapter = {
  name: "gemini",
  binary: "gemini",
  aliases: ["geminicli"],
  ownModels: /^gemini-/i,
  claimsUnlistedIds: true,
  efforts: [],
  sessionKey: "session_id",
  preassignsSession: true,
  forgetsUnansweredPrompts: true,
  killsAtOnce: true,
  takesImages: true,
  needsImageCopies: true,
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps: /^(-[ms]|--(model|sandbox|policy|admin-policy)) /,
  addOns: ({ home, environment }) => [{
    kind: "hooks or tool commands",
    path: join(ownFolder(home, environment), "settings.json"),
    pattern: /"hooks"\s*:\s*\{\s*[^\s}]|"discoveryCommand"/,
  }],
  // It loads only GEMINI.md.
  skipsInstructions: true,
  droppedVariables: [
    "GEMINI_CLI",
    "GEMINI_CLI_IN_SHELL",
    "GEMINI_CLI_NESTED_SESSION",
    "GEMINI_CLI_NO_RELAUNCH",
    "GEMINI_CLI_TRUST_WORKSPACE",
  ],
  projectFiles: [".gemini/settings.json", ".gemini/.env", ".gemini/policies", ".geminiignore"],
  accountVariables: [
    "GEMINI_CLI_HOME",
    "GEMINI_CLI_SYSTEM_*",
    "GEMINI_MODEL",
    "GEMINI_SANDBOX",
    "GOOGLE_GENAI_*",
  ],
  loginKeys: () => ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_CLI_CUSTOM_HEADERS"],
  settingsFile: (home, environment) => join(ownFolder(home, environment), "settings.json"),

  invocation,
  interactiveArgs: (id) => ["--resume", id],
  reader: () => new GeminiReader(),
  sessionFile,
  hasLiveUsage: true,

  startsSlowly: true,
  loginCommand: "gemini, or set GEMINI_API_KEY",
  keyVariables: ["GEMINI_API_KEY"],
  loginCheck: {
    args: ["--list-sessions"],
    environment: { ...AT_ONCE, NO_BROWSER: "true" },
    read: ({ code }) => code === 0 || (code === NOT_LOGGED_IN ? false : undefined),
  },
  catalogue: {
    args: ["models", "list", "--output-format", "json"],
    environment: AT_ONCE,
    read: ({ stdout }) =>
      (parseJson(stdout, z.array(z.object({ id: z.string() }))) ?? [])
        .filter(({ id }) => id.startsWith("gemini-")).map(({ id }) => unpriced("gemini", id)),
  },
  minimumVersion: GEMINI_VERSION,
};
