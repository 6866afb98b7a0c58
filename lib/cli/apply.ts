import { EXIT } from "../errors.ts";
import * as operation from "../operations/apply.ts";
import { someOf } from "../text/display.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const apply = defineCommand({
  name: "apply",
  about: "Brings the work in a run's worktree into the project, wholly or not at all.\n" +
    "Nothing is staged or committed. A second apply brings only what is new.",
  examples: ["apply RUN"],
  operands: "RUN",
  options: {},
  needs: ["run", "workspace"],
  async run(_options, [run = ""]) {
    const paths = await operation.apply(processHost(), run);
    print(paths.length === 0 ? "nothing new to apply" : `applied: ${someOf(paths, 20)}`);
    return EXIT.ok;
  },
});
