import process from "node:process";
import { EXIT } from "../errors.ts";
import { adaptersNamed } from "../operations/adapters.ts";
import * as operation from "../operations/health.ts";
import { healthColumns, healthTable, NONE_INSTALLED, rowsThatMatter } from "../replies/health.ts";
import { HEALTH_OPTIONS } from "../request/command-options.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { showRefresh } from "./models.ts";
import { print, printJson, printProgress } from "./print.ts";
import { interruptions, processHost } from "./process.ts";

export const health = defineCommand({
  name: "health",
  about: "Checks each CLI's version and login. Exits 1 if an installed or named one needs a fix.",
  examples: ["health", "health codex --live"],
  operands: "[CLI...]",
  options: { ...HEALTH_OPTIONS, json: JSON_OPTION },
  needs: ({ live, update }) => live ? ["run"] : update ? ["health", "store"] : ["health"],
  async run({ update, live = false, json }, names) {
    const [host, signal] = [processHost(), interruptions()];
    const rows = await operation.health(host, names, { update, live }, signal);
    const counted = rowsThatMatter(rows, names);
    if (json) printJson(rows);
    else if (process.stdout.isTTY) print(healthTable(rows, live));
    else {
      print(rows.map((row) => healthColumns(row, live).join("\t")).join("\n"));
      for (const { name, fix } of counted) if (fix) printProgress(`${name}: ${fix}`);
    }
    if (counted.length === 0) printProgress(NONE_INSTALLED);
    if (update) await showRefresh(adaptersNamed(host, names), signal);
    return counted.length > 0 && counted.every(({ fix }) => fix === null) ? EXIT.ok : EXIT.failed;
  },
});
