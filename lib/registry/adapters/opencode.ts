import { join } from "node:path";
import * as z from "zod/mini";
import { Refusal } from "../../errors.ts";
import { say } from "../../message.ts";
import { once } from "../../once.ts";
import { quoted } from "../../text/display.ts";
import { parseJson, parseJsonWithComments } from "../../text/json.ts";
import {
  type Adapter,
  type LaunchRequest,
  option,
  type ReadOnlySetup,
  repeated,
  type User,
} from "../adapter.ts";
import { loose, text } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import { EFFORT, type Model } from "../model.ts";
import { OPENCODE_VERSION, OpencodeReader } from "./opencode/reader.ts";

const AGENT = "harness-subagent";
/** The common providers. opencode reads the keys of a hundred more. */
const PROVIDERS = ("OPENCODE ANTHROPIC OPENAI OPENROUTER GEMINI GOOGLE_GENERATIVE_AI XAI AZURE " +
  "DEEPSEEK GROQ MISTRAL MOONSHOT ZHIPU").split(" ");
const READING_TOOLS = ["read", "glob", "grep"];
/** A project's configuration starts programs, and opencode writes in its `.opencode` folder. */
const NO_PROJECT_CONFIG = { OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
const SHOW_CONFIG = { args: ["debug", "config", "--pure"], environment: NO_PROJECT_CONFIG };

const table = once(() => loose(z.record(z.string(), z.unknown())));
const list = once(() => loose(z.array(z.unknown())));
const ruleSchema = once(() => z.union([z.string(), z.record(z.string(), z.string())]));
const configSchema = once(() =>
  z.object({
    model: text,
    mcp: table(),
    plugin: list(),
    plugins: list(),
    permission: z.optional(z.record(z.string(), ruleSchema())),
  })
);
const readOnlySchema = once(() => z.object({ servers: z.array(z.string()), reading: table() }));

/** Our agent's rules come after the user's and beat them, so their bans on reading are repeated. */
function readOnlySetup(stdout: string): ReadOnlySetup {
  const config = parseJson(stdout, configSchema());
  const reading = READING_TOOLS.map((tool) => {
    const own = config?.permission?.[tool] ?? {};
    const standard = tool === "read" &&
      { "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" };
    // opencode masks some of the values that it shows.
    const rules = Object.entries(typeof own === "string" ? { "*": own } : own)
      .map(([pattern, action]) => [pattern, action === "allow" ? action : "deny"]);
    return [tool, { "*": "allow", ...standard, ...Object.fromEntries(rules) }];
  });
  const servers = Object.keys(config?.mcp ?? {});
  // `--pure` leaves a plugin uncalled, but still runs its file.
  const plugins = config?.plugin?.length || config?.plugins?.length ? "plugins" : undefined;
  return {
    args: [JSON.stringify({ servers, reading: Object.fromEntries(reading) })],
    gap: config ? plugins : "plugins and MCP servers, which opencode debug config failed to name",
  };
}

/** The folders whose tool files opencode runs as it starts, even under `--pure`. */
function toolFolders({ home, environment }: User): string[] {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG_DIR } = environment;
  return [
    join(XDG_CONFIG_HOME || join(home, ".config"), "opencode"),
    join(home, ".opencode"),
    ...(OPENCODE_CONFIG_DIR ? [OPENCODE_CONFIG_DIR] : []),
  ].flatMap((folder) => [join(folder, "tool"), join(folder, "tools")]);
}

const inheritedSchema = once(() =>
  z.looseObject({ agent: table(), experimental: table(), mcp: table() })
);

/** It goes in a variable that the user may have set too, so it is built on theirs. */
function configuration(request: LaunchRequest): string {
  const { readOnly, readOnlyArgs: [found = ""] = [], user } = request;
  const given = user.environment.OPENCODE_CONFIG_CONTENT?.trim() || "{}";
  const own = parseJsonWithComments(given, inheritedSchema());
  if (!own) throw new Refusal("OPENCODE_CONFIG_CONTENT is not a JSON object: correct or unset it");
  const { servers = [], reading } = parseJson(found, readOnlySchema()) ?? {};
  // As a pattern, `?` matches the brace that would start a `{file:…}` substitution.
  const folders = [...request.addDirs, request.runDirectory]
    .map((folder) => [join(folder.replaceAll("{", "?"), "*"), "allow"]);
  const web = request.web ? "allow" : "deny";
  const permission = {
    ...(readOnly ? { "*": "deny", ...reading } : { task: "deny" }),
    webfetch: web,
    websearch: web,
    external_directory: Object.fromEntries(folders),
  };
  const off = Object.fromEntries(servers.map((name) => [name, { enabled: false }]));
  return JSON.stringify({
    ...own,
    ...(readOnly && { mcp: { ...own.mcp, ...off }, lsp: false, snapshot: false }),
    // Else the first refusal ends the turn, with exit code 0.
    experimental: { ...own.experimental, continue_loop_on_deny: true },
    default_agent: AGENT,
    agent: { ...own.agent, [AGENT]: { mode: "primary", disable: false, permission } },
  });
}

const price = once(() => loose(z.number()));
const entrySchema = once(() =>
  z.object({
    cost: loose(z.object({ input: price(), output: price() })),
    variants: table(),
  })
);

/** Each id has a line of its own, with a JSON object below it. */
function readCatalogue(stdout: string): Model[] {
  return Array.from(stdout.matchAll(/^(\S+\/\S+)\n(\{\n.*?\n\})$/gms), ([, id = "", json = ""]) => {
    const { cost, variants = {} } = parseJson(json, entrySchema()) ?? {};
    return {
      cli: "opencode",
      id,
      efforts: Object.keys(variants).filter((name) => EFFORT.test(name)),
      // 0 also stands for a subscription, and for a price that it does not know.
      usd_per_mtok_in: cost?.input || null,
      usd_per_mtok_out: cost?.output || null,
    };
  });
}

const CATALOGUE = { args: ["models", "--verbose"], environment: NO_PROJECT_CONFIG };
const recentSchema = once(() => z.object({ recent: z.array(z.unknown()) }));

export const opencode: Adapter = {
  name: "opencode",
  binary: "opencode",
  aliases: [],
  spellModel(spoken) {
    if (spoken.includes("/")) return spoken;
    throw new Refusal(
      `opencode needs PROVIDER/MODEL, not ${quoted(spoken)}: opencode models lists them`,
    );
  },
  defaultModelCheck: ({ settings }) => ({
    ...SHOW_CONFIG,
    read: ({ stdout }) =>
      parseJson(stdout, configSchema())?.model || parseJson(settings, recentSchema())?.recent.length
        ? undefined
        : say`opencode has no model of your choice, and could send the task to a free one: pass
          --model opencode:PROVIDER/MODEL, or set "model" in your own opencode.json`,
  }),
  efforts: ["none", "minimal", ...TO_MAX],
  modelWithEffort(model, effort, listed) {
    const efforts = listed.find(({ id }) => id === model)?.efforts;
    // It would pass over an unknown one in silence.
    if (!efforts || efforts.includes(effort)) return model;
    const fix = efforts.length > 0 ? `use one of ${efforts.join(", ")}` : say`leave out --effort`;
    throw new Refusal(say`${model} has no effort ${quoted(effort)}: ${fix}`);
  },
  sessionKey: "session_id",
  preassignsSession: false,
  takesImages: true,
  takesFolders: true,
  takesWeb: true,
  readOnlyMode: "holds",
  readOnlyKeeps: /^(-m|--(model|variant)) /,
  readOnlyCheck: () => ({ ...SHOW_CONFIG, read: ({ stdout }) => readOnlySetup(stdout) }),
  addOns: (user) => toolFolders(user).map((path) => ({ kind: "custom tools", path })),
  // It holds the project's id, which opencode can work out again.
  gitLitter: "opencode",
  skipsInstructions: "when-read-only",
  droppedVariables: ["OPENCODE", "OPENCODE_PID"],
  accountVariables: [
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_DB",
    "OPENCODE_PERMISSION",
    "OPENCODE_DISABLE_*",
    "ANTHROPIC_BASE_URL",
    "OPENAI_BASE_URL",
    "AZURE_RESOURCE_NAME",
  ],
  loginKeys: () => PROVIDERS.map((provider) => `${provider}_API_KEY`),
  environment: { OPENCODE_DISABLE_AUTOUPDATE: "1" },
  // The models that the user last chose in opencode.
  settingsFile: (home, { XDG_STATE_HOME }) =>
    join(XDG_STATE_HOME || join(home, ".local", "state"), "opencode", "model.json"),

  invocation: (request) => ({
    args: [
      "run",
      ...(request.readOnly ? ["--pure"] : []),
      // `--file` takes every word up to the next flag, so one must follow it.
      ...repeated("--file", request.images),
      ...["--format", "json", "--print-logs", "--log-level", "INFO"],
      // Without `--dir` an inherited PWD wins, and without `--title` a model is asked for one.
      ...["--dir", request.cwd, "--agent", AGENT, "--title", AGENT],
      ...option("--model", request.model),
      ...option("--variant", request.effort),
      ...option("--session", request.sessionId),
      ...request.userArgs,
    ],
    input: request.prompt,
    environment: {
      OPENCODE_CONFIG_CONTENT: configuration(request),
      ...(request.readOnly && NO_PROJECT_CONFIG),
      ...(request.web && { OPENCODE_ENABLE_EXA: "1" }),
    },
  }),
  interactiveArgs: (id) => ["--session", id],
  reader: () => new OpencodeReader(),

  startsSlowly: true,
  loginCommand: "opencode auth login",
  keyVariables: [],
  loginCheck: {
    ...CATALOGUE,
    // Its own free models are listed without a login.
    read: ({ code, stdout }) =>
      code !== 0 ? undefined : readCatalogue(stdout)
        .some(({ id, usd_per_mtok_in }) => !id.startsWith("opencode/") || usd_per_mtok_in !== null),
  },
  catalogue: { ...CATALOGUE, read: ({ stdout }) => readCatalogue(stdout) },
  updateArgs: ["upgrade"],
  minimumVersion: OPENCODE_VERSION,
};
