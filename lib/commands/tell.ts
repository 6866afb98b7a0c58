import { say } from "../message.ts";
import { tell } from "../operations/tell.ts";
import { nextStep, waitFor } from "../reply/advice.ts";
import { changedOf } from "../reply/facts.ts";
import { clearable } from "../request/option.ts";
import { someOf } from "../text/display.ts";
import { defineCommand, RUN } from "./command.ts";

export const command = defineCommand({
  name: "tell",
  purpose: "redirect a run that has not ended",
  about: "Redirects a run: it stops the turn, and continues the session with your message. " +
    "During a wait or a check, the message goes with the next turn.",
  examples: [`tell RUN "Leave the tests alone"`],
  operands: {
    run: RUN,
    text: { ...clearable("TEXT", "the message for the child"), off: undefined },
  },
  required: ["run", "text"],
  tool: "acts",
  needs: ["run"],
  async run({ run, text }, { host }) {
    const { isDelivered, result, warning } = await tell(host, run, text);
    const changed = changedOf(result);
    const edits = changed ? `: ${someOf(changed, 10) || "none so far"}` : "";
    return {
      lines: [
        isDelivered ? "delivered" : "queued: it goes with the next turn",
        warning && `warning: ${warning}`,
        !result.read_only && result.outcome !== "queued" &&
        `the child's earlier edits stay${edits}`,
        result.ended_at === null
          ? say`next: ${nextStep(result)}`
          : say`next: it has ended since: ${waitFor([result.id])}`,
      ],
      project: result.project,
    };
  },
});
