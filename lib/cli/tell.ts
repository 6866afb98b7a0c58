import { EXIT, Refusal } from "../errors.ts";
import * as operation from "../operations/tell.ts";
import { describeTelling } from "../reply/advice.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const tell = defineCommand({
  name: "tell",
  about:
    "Redirects a run: it stops the turn, and goes on in the same session with your message.\n" +
    "During a wait or a check, the message goes with the next turn.",
  examples: [`tell RUN "Leave the tests alone"`],
  operands: "RUN TEXT",
  options: {},
  needs: ["run"],
  async run(_options, [run = "", text]) {
    if (text === undefined) throw new Refusal('tell needs a message: write tell RUN "TEXT"');
    const { isDelivered, result } = await operation.tell(processHost(), run, text);
    print(describeTelling(isDelivered, result, {}));
    return EXIT.ok;
  },
});
