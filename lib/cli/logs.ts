import { EXIT } from "../errors.ts";
import * as operation from "../operations/logs.ts";
import { formatLogLine } from "../replies/runs.ts";
import { LOGS_OPTIONS } from "../request/command-options.ts";
import { flag } from "../request/option.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const logs = defineCommand({
  name: "logs",
  about: "Shows a run's messages and tool calls: the last 40, each on one shortened line.",
  examples: ["logs RUN", "logs RUN --follow"],
  operands: "RUN",
  options: { ...LOGS_OPTIONS, follow: flag("go on until the run ends") },
  needs: ["lookup"],
  async run(options, [run = ""]) {
    for await (const line of operation.logs(processHost(), run, options)) {
      print(formatLogLine(line, options.all));
    }
    return EXIT.ok;
  },
});
