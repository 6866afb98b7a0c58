import process from "node:process";
import { EXIT } from "../errors.ts";
import type { Health } from "../health/check.ts";
import { adaptersNamed } from "../operations/adapters.ts";
import * as operation from "../operations/health.ts";
import { formatTable } from "../output/table.ts";
import { flag } from "../request/option.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { showRefresh } from "./models.ts";
import { print, printJson, printProgress } from "./print.ts";
import { interruptions, processHost } from "./process.ts";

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
  needs: ({ live, update }) => live ? ["run"] : update ? ["health", "store"] : ["health"],
  async run({ update, live = false, json }, names) {
    const signal = interruptions();
    const rows = await operation.health(processHost(), names, { update, live }, signal);
    const counted = names.length > 0 ? rows : rows.filter(({ state }) => state !== "missing");
    if (json) printJson(rows);
    else if (process.stdout.isTTY) print(tableOf(rows, live));
    else {
      print(rows.map((row) => columnsOf(row, live).join("\t")).join("\n"));
      for (const { name, fix } of counted) if (fix) printProgress(`${name}: ${fix}`);
    }
    if (counted.length === 0) printProgress("none of the CLIs is installed, or on PATH");
    if (update) await showRefresh(adaptersNamed(names), signal);
    return counted.length > 0 && counted.every(({ fix }) => fix === null) ? EXIT.ok : EXIT.failed;
  },
});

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
