import { EXIT } from "../errors.ts";
import { quota } from "../operations/quota.ts";
import { describeQuotas } from "../reply/quota-lines.ts";
import { CLIS, defineCommand, JSON_OPTION } from "./command.ts";

export const command = defineCommand({
  name: "quota",
  purpose: "show how much of a plan is used",
  about: "Shows how much of each usage window is used, and when it resets. It calls no model.",
  examples: ["quota", "quota claude codex --json"],
  operands: { clis: CLIS },
  options: { json: JSON_OPTION },
  // It starts the CLIs, which a client's sandbox might not have allowed.
  tool: "acts",
  needs: ["health"],
  async run({ clis = [] }, { host, note, interruptible }) {
    const quotas = await quota(host, clis, interruptible().signal);
    if (quotas.length === 0) note("none of the CLIs is installed, or on PATH");
    const areThere = quotas.length > 0 && quotas.every(({ state }) => state !== "missing");
    return {
      lines: [describeQuotas(quotas, host.clock.now())],
      json: quotas,
      exitCode: areThere ? EXIT.ok : EXIT.failed,
    };
  },
});
