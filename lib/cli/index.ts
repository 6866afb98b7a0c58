/** The commands. Each is loaded only when it is run, and then with all of its code. */
import { EXIT, Refusal } from "../errors.ts";
import { formatTable } from "../reply/table.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import { PRODUCT } from "../version.ts";
import { type Call, type Command, printing } from "./command.ts";
import { printProgress } from "./print.ts";

/** Without a purpose, a command is one that we start ourselves, and is not listed. */
const COMMANDS = new Map<string, [load: () => Promise<Command>, purpose?: string]>([
  ["spawn", [async () => (await import("./spawn.ts")).spawn, "hand a task to a CLI (the default)"]],
  ["wait", [async () => (await import("./wait.ts")).wait, "wait for runs to end"]],
  ["status", [async () => (await import("./status.ts")).status, "list runs, or show one"]],
  ["logs", [async () => (await import("./logs.ts")).logs, "show what a run said and did"]],
  ["tell", [async () => (await import("./tell.ts")).tell, "redirect a run that goes on"]],
  ["cancel", [async () => (await import("./cancel.ts")).cancel, "stop a run"]],
  ["resume", [async () => (await import("./resume.ts")).resume, "continue a run's session"]],
  ["diff", [async () => (await import("./diff.ts")).diff, "show a run's work as a patch"]],
  ["apply", [async () => (await import("./apply.ts")).apply, "merge a run's work in"]],
  ["undo", [async () => (await import("./undo.ts")).undo, "take a run's work out again"]],
  ["discard", [async () => (await import("./discard.ts")).discard, "delete our copy of the work"]],
  ["clean", [async () => (await import("./clean.ts")).clean, "delete old runs"]],
  ["health", [async () => (await import("./health.ts")).health, "check the CLIs and their logins"]],
  ["quota", [async () => (await import("./quota.ts")).quota, "show how much of a plan is used"]],
  ["models", [async () => (await import("./models.ts")).models, "list names, efforts and prices"]],
  ["limit", [async () => (await import("./limit.ts")).limit, "show how an error text is read"]],
  ["mcp", [async () => (await import("./mcp.ts")).mcp, "serve the commands as MCP tools"]],
  ["internal-detach", [async () => (await import("./internal.ts")).detach]],
  ["internal-supervise", [async () => (await import("./internal.ts")).superviseInBackground]],
  ["internal-bridge", [async () => (await import("./bridge.ts")).acpBridge]],
  ["internal-reap", [async () => (await import("./internal.ts")).reap]],
]);

const LISTED = [...COMMANDS].flatMap(([name, [, purpose]]) =>
  purpose ? [[name, purpose] as const] : []
);

async function load(name: string): Promise<Command> {
  const command = await COMMANDS.get(name)?.[0]();
  if (command) return command;
  const fix = didYouMean(name, LISTED.map(([each]) => each)) ?? "see --help";
  throw new Refusal(`unknown command ${quoted(name)}: ${fix}`);
}

async function overview(): Promise<string> {
  const spawnHelp = (await load("spawn")).help();
  return `${spawnHelp}\n\nCommands (${PRODUCT} COMMAND --help):\n${formatTable(LISTED, "  ")}`;
}

/** A first argument that is a flag means `spawn`. */
export async function readCall(args: string[]): Promise<Call> {
  const [first, ...rest] = args;
  if (first === undefined) {
    printProgress(await overview());
    return { needs: [], run: () => EXIT.refused };
  }
  if (["help", "--help", "-h"].includes(first)) {
    return printing(rest[0] === undefined ? await overview() : (await load(rest[0])).help());
  }
  return first.startsWith("-") ? (await load("spawn")).read(args) : (await load(first)).read(rest);
}
