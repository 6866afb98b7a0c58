import { EXIT, Refusal } from "../errors.ts";
import * as operation from "../operations/wait.ts";
import { duration, flag } from "../request/option.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";
import { withProgress } from "./progress.ts";
import { presentResults } from "./results.ts";

export const wait = defineCommand({
  name: "wait",
  about: "Waits for runs and exits with their code, or with 75 while any goes on. Without ids,\n" +
    "it waits for this project's unfinished runs. It takes up a run that was waiting for a\n" +
    "limit when its supervisor died. Ending this command does not end the runs.",
  examples: ["wait RUN --wait 8m", "wait --all --wait 0"],
  operands: "[RUN...]",
  options: {
    wait: duration("wait no longer than this (default: until the end)"),
    any: flag("return when the first run ends, with its summary and its code"),
    all: flag("wait for every project's unfinished runs"),
    json: JSON_OPTION,
  },
  needs: ["run"],
  async run(options, runs) {
    if (options.all && runs.length > 0) {
      throw new Refusal("--all means every unfinished run: leave it out, or the ids");
    }
    const results = await withProgress((onProgress) =>
      operation.wait(processHost(), runs, options, { onProgress })
    );
    if (results.length > 0 || options.json) {
      return presentResults(results, { ...options, asList: runs.length === 0 });
    }
    print(`no unfinished runs${options.all ? "" : " in this project"}`);
    return EXIT.ok;
  },
});
