import { EXIT } from "../errors.ts";
import * as operation from "../operations/cancel.ts";
import { describeCancel } from "../replies/runs.ts";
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
    print(describeCancel(await operation.cancel(processHost(), run)));
    return EXIT.ok;
  },
});
