import { join } from "node:path";
import * as z from "zod/mini";
import { Refusal } from "../../errors.ts";
import { say } from "../../message.ts";
import { once } from "../../once.ts";
import { quoted } from "../../text/display.ts";
import { parseJson } from "../../text/json.ts";
import { PRODUCT } from "../../version.ts";
import {
  type Adapter,
  type Invocation,
  type LaunchRequest,
  option,
  repeated,
  type User,
} from "../adapter.ts";
import { loose } from "../events.ts";
import { TO_MAX } from "../model-table.ts";
import { EFFORT, type Model } from "../model.ts";
import { ownFolders, parseConfig } from "./opencode/config.ts";
import { agentFor, readOnlySetup } from "./opencode/agent.ts";
import { OPENCODE_VERSION, OpencodeReader } from "./opencode/reader.ts";

/** The common providers. opencode reads the keys of a hundred more. */
const PROVIDERS = ("OPENCODE ANTHROPIC OPENAI OPENROUTER GEMINI GOOGLE_GENERATIVE_AI XAI AZURE " +
  "DEEPSEEK GROQ MISTRAL MOONSHOT ZHIPU").split(" ");
/** A project's configuration starts programs, and opencode writes in its `.opencode` folder. */
const NO_PROJECT_CONFIG = { OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
const SHOW_CONFIG = { args: ["debug", "config", "--pure"], environment: NO_PROJECT_CONFIG };

/** The folders whose tool files opencode runs as it starts, even under `--pure`. */
function toolFolders(user: User): string[] {
  return ownFolders(user).flatMap((folder) => [join(folder, "tool"), join(folder, "tools")]);
}

function invocation(request: LaunchRequest): Invocation {
  const agent = agentFor(request);
  return {
    args: [
      "run",
      ...(request.readOnly ? ["--pure"] : []),
      // `--file` takes every word up to the next flag, so one must follow it.
      ...repeated("--file", request.images),
      ...["--format", "json", "--print-logs", "--log-level", "INFO"],
      // Without `--dir` an inherited PWD wins, and without `--title` a model is asked for one.
      ...["--dir", request.cwd, "--agent", agent.name, "--title", PRODUCT],
      ...option("--model", request.model),
      ...option("--variant", request.effort),
      ...option("--session", request.sessionId),
      ...request.userArgs,
    ],
    input: request.prompt,
    environment: {
      OPENCODE_CONFIG_CONTENT: agent.configuration,
      ...(request.readOnly && NO_PROJECT_CONFIG),
      ...(request.web && { OPENCODE_ENABLE_EXA: "1" }),
    },
  };
}

const price = once(() => loose(z.number()));
const entrySchema = once(() =>
  z.object({
    cost: loose(
      z.object({ input: price(), output: price(), cache: loose(z.object({ read: price() })) }),
    ),
    variants: loose(z.record(z.string(), z.unknown())),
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
      ...(cost?.cache?.read ? { usd_per_mtok_cached: cost.cache.read } : {}),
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
      parseConfig(stdout)?.model || parseJson(settings, recentSchema())?.recent.length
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
  projectFiles: [
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
    ".opencode/agent",
    ".opencode/agents",
  ],
  accountVariables: [
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_CONTENT",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_DB",
    "OPENCODE_PERMISSION",
    "OPENCODE_DISABLE_*",
    "AZURE_RESOURCE_NAME",
  ],
  loginKeys: () => PROVIDERS.map((provider) => `${provider}_API_KEY`),
  environment: { OPENCODE_DISABLE_AUTOUPDATE: "1" },
  // The models that the user last chose in opencode.
  settingsFile: (home, { XDG_STATE_HOME }) =>
    join(XDG_STATE_HOME || join(home, ".local", "state"), "opencode", "model.json"),

  invocation,
  interactiveArgs: (id) => ["--session", id],
  reader: () => new OpencodeReader(),
  // Several that start at once race to create its database.
  busyPattern: /database is locked|table \S+ already exists|^Failed query: /m,
  hasLiveUsage: true,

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
  listsPrices: true,
  updateArgs: ["upgrade"],
  minimumVersion: OPENCODE_VERSION,
};
