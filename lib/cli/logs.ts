import { EXIT } from "../errors.ts";
import * as operation from "../operations/logs.ts";
import { flag } from "../request/option.ts";
import { oneLine, printable } from "../text/display.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

const LABEL_WIDTH = 7;

export const logs = defineCommand({
  name: "logs",
  about: "Shows a run's messages and tool calls: the last 40, each on one shortened line.",
  examples: ["logs RUN", "logs RUN --follow"],
  operands: "RUN",
  options: {
    all: flag("show everything, at full length"),
    follow: flag("go on until the run ends"),
  },
  needs: ["lookup"],
  async run(options, [run = ""]) {
    for await (const [label, text] of operation.logs(processHost(), run, options)) {
      const shown = options.all
        ? printable(text).trim().replaceAll("\n", `\n${" ".repeat(LABEL_WIDTH)}`)
        : oneLine(text, 160);
      print(label.padEnd(LABEL_WIDTH) + shown);
    }
    return EXIT.ok;
  },
});
