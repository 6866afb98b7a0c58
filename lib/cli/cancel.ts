import { EXIT } from "../errors.ts";
import * as operation from "../operations/cancel.ts";
import { summarise } from "../output/summary.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const cancel = defineCommand({
  name: "cancel",
  about: "Stops a run and every process that it started. Its session can be resumed.",
  examples: ["cancel RUN"],
  operands: "RUN",
  options: {},
  needs: ["run"],
  async run(_options, [run = ""]) {
    const { result, hadEnded } = await operation.cancel(processHost(), run);
    print(hadEnded ? `run ${result.id} had already ended: ${result.outcome}` : summarise(result));
    return EXIT.ok;
  },
});
