import process from "node:process";
import { EXIT } from "../errors.ts";
import { checkCli, type Health } from "../health/check.ts";
import { print, printJson, printProgress } from "../output/print.ts";
import { formatTable } from "../output/table.ts";
import { keepOnly } from "../permissions.ts";
import { ADAPTERS, resolveAdapter } from "../registry/clis.ts";
import { oneLine } from "../text/display.ts";
import { defineCommand, flag, JSON_OPTION } from "./command.ts";

export const health = defineCommand({
  name: "health",
  about: "Checks each CLI's version and login. Exits 1 if an installed or named one needs a fix.",
  examples: ["health", "health codex --live"],
  operands: "[CLI...]",
  options: {
    update: flag("first run each vendor's updater, then refresh the models"),
    live: flag("also send each working CLI one trivial task, which costs tokens"),
    json: JSON_OPTION,
  },
  async run({ update = false, live = false, json }, names) {
    if (live || update) keepOnly("health", live ? "spawn" : "store");
    else keepOnly("health");
    const named = names.map(resolveAdapter);
    const adapters = ADAPTERS.filter((adapter) => named.length === 0 || named.includes(adapter));
    if (live) (await import("../spawn/plan.ts")).refuseInsideARun();

    const rows = await Promise.all(adapters.map(async (adapter) => {
      const row = await checkCli(adapter, update);
      return live ? await withTrial(row) : row;
    }));
    const counted = named.length > 0 ? rows : rows.filter(({ state }) => state !== "missing");
    if (json) printJson(rows);
    else if (process.stdout.isTTY) print(tableOf(rows, live));
    else {
      print(rows.map((row) => columnsOf(row, live).join("\t")).join("\n"));
      for (const { name, fix } of counted) if (fix) printProgress(`${name}: ${fix}`);
    }
    if (counted.length === 0) printProgress("none of the CLIs is installed, or on PATH");
    if (update) await (await import("./models.ts")).refreshCatalogue(adapters);
    return counted.length > 0 && counted.every(({ fix }) => fix === null) ? EXIT.ok : EXIT.failed;
  },
});

async function withTrial(row: Health): Promise<Health> {
  if (row.state !== "installed" || row.login === "not-logged-in") return row;
  const result = await (await import("../spawn/trial.ts")).runTrial(row.name);
  const live = result?.outcome ?? "failed";
  const fault = live !== "reported" && `the live task failed: ${oneLine(result?.evidence ?? live)}`;
  return { ...row, live, fix: [row.fix, fault].filter(Boolean).join("; ") || null };
}

function columnsOf(
  { name, state, version, login, update, live }: Health,
  withLive: boolean,
): string[] {
  return [name, version ?? state, login, update, ...(withLive ? [live] : [])]
    .map((cell) => cell ?? "-");
}

function tableOf(rows: Health[], withLive: boolean): string {
  return formatTable([
    ["CLI", "VERSION", "LOGIN", "UPDATE", ...(withLive ? ["LIVE"] : []), "FIX"],
    ...rows.map((row) => [...columnsOf(row, withLive), row.fix ?? ""]),
  ]);
}
