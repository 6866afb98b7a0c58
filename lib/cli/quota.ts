import { EXIT } from "../errors.ts";
import * as operation from "../operations/quota.ts";
import { describeQuotas } from "../reply/quota-lines.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { print, printJson, printProgress } from "./print.ts";
import { interruptions, processHost } from "./process.ts";

export const quota = defineCommand({
  name: "quota",
  about: "Shows how much of each usage window is used, and when it resets. It calls no model.",
  examples: ["quota", "quota claude codex --json"],
  operands: "[CLI...]",
  options: { json: JSON_OPTION },
  needs: ["health"],
  async run({ json }, names) {
    const host = processHost();
    const quotas = await operation.quota(host, names, interruptions());
    if (json) printJson(quotas);
    else if (quotas.length > 0) print(describeQuotas(quotas, host.clock.now()));
    if (quotas.length === 0) printProgress("none of the CLIs is installed, or on PATH");
    const areThere = quotas.length > 0 && quotas.every(({ state }) => state !== "missing");
    return areThere ? EXIT.ok : EXIT.failed;
  },
});
