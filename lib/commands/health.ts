import { EXIT } from "../errors.ts";
import type { Health } from "../health/check.ts";
import { adaptersNamed } from "../operations/adapters.ts";
import { health } from "../operations/health.ts";
import { listModels } from "../operations/models.ts";
import { type Lines, listed } from "../reply/lines.ts";
import { formatTable } from "../reply/table.ts";
import { withheldKeys } from "../reply/tool-lines.ts";
import { flag } from "../request/option.ts";
import { readSettings } from "../request/settings.ts";
import type { Host } from "../system/host.ts";
import { quoted } from "../text/display.ts";
import { CLIS, defineCommand, JSON_OPTION } from "./command.ts";
import { refresh } from "./models.ts";

const MOST_MODELS = 30;

export const command = defineCommand({
  name: "health",
  purpose: "check the CLIs and their logins",
  about: "Checks each CLI's version and login. Exits 1 if an installed or named one needs a fix.",
  toolAbout:
    "Lists the installed CLIs with their versions, logins and models, and what needs a fix.",
  examples: ["health", "health codex --live"],
  operands: { clis: CLIS },
  options: {
    update: flag("first run each vendor's updater, then refresh the models"),
    live: flag("also send each working CLI one trivial task, which costs tokens"),
    json: JSON_OPTION,
  },
  tool: "acts",
  needs: ({ live, update }) => live ? ["run"] : update ? ["health", "store"] : ["health"],
  async run({ clis = [], update, live = false, json }, context) {
    const { host, reader, note } = context;
    const all = await health(host, clis, { update, live }, context.interruptible().signal);
    // A CLI that is missing matters only if the call named it.
    const rows = clis.length > 0 ? all : all.filter(({ state }) => state !== "missing");
    if (rows.length === 0) note("none of the CLIs is installed, or on PATH");
    if (reader === "pipe" && !json) rows.forEach(({ name, fix }) => note(fix && `${name}: ${fix}`));
    if (update) await refresh(adaptersNamed(host, clis), context);
    for (const path of readSettings(host.env).missingProjects) {
      note(`config.toml: the project ${quoted(path)} does not exist, so its settings never apply`);
    }
    const lines = reader === "tool"
      ? forATool(host, rows, live)
      : reader === "terminal"
      ? [tableOf(all, live)]
      : all.map((row) => columnsOf(row, live).join("\t"));
    const isWell = rows.length > 0 && rows.every(({ fix }) => fix === null);
    return { lines, json: all, exitCode: isWell ? EXIT.ok : EXIT.failed };
  },
});

function columnsOf(
  { name, state, version, login, update, live }: Health,
  isLive: boolean,
): string[] {
  return [name, version ?? state, login, update, ...(isLive ? [live] : [])]
    .map((cell) => cell ?? "-");
}

function tableOf(rows: Health[], isLive: boolean): string {
  return formatTable([
    ["CLI", "VERSION", "LOGIN", "UPDATE", ...(isLive ? ["LIVE"] : []), "FIX"],
    ...rows.map((row) => [...columnsOf(row, isLive), row.fix ?? ""]),
  ]);
}

/** `models` is no tool, so this one lists them. */
function forATool(host: Host, rows: Health[], isLive: boolean): Lines {
  const models = listModels(host);
  const idsOf = (name: string) => models.filter(({ cli }) => cli === name).map(({ id }) => id);
  const refused = rows.filter(({ login, live }) => login === "not-logged-in" || live === "auth");
  return [
    rows.length > 0 && tableOf(rows, isLive),
    ...rows.map(({ name }) => listed(`${name} models`, idsOf(name), MOST_MODELS)),
    ...withheldKeys(host.env, refused.map(({ name }) => name)),
  ];
}
