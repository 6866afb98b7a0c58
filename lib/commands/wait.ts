import { wait } from "../operations/wait.ts";
import { skippedRecords } from "../reply/task-list.ts";
import { TABLE } from "../request/launch-options.ts";
import { duration, flag } from "../request/option.ts";
import { defineCommand, JSON_OPTION, RUNS } from "./command.ts";
import { EXIT_STATUS, showRuns, waitWithin } from "./showing.ts";

export const command = defineCommand({
  name: "wait",
  purpose: "wait for runs to end",
  about: "Waits for runs and exits with their code, or with 75 while any is unfinished. Without " +
    "ids, it waits for this project's runs whose end has not been shown yet, ended or not. It takes up a " +
    "waiting or queued run whose supervisor has died. Ending this command does not end the runs.",
  toolAbout: "Waits for runs and returns their reports. Repeat it while they are running. It " +
    "also takes up a run that was left waiting or queued.",
  examples: ["wait RUN --wait 8m", "wait --all --wait 0"],
  operands: {
    runs: { ...RUNS, help: "the runs (default: this project's whose end has not been shown)" },
  },
  options: {
    wait: {
      ...duration("wait no longer than this (default: until the end)"),
      toolHelp: TABLE.wait.toolHelp,
    },
    any: flag("return when the first run ends, with its summary"),
    all: flag("without ids, wait for the unfinished runs of every project"),
    "exit-status": EXIT_STATUS,
    json: JSON_OPTION,
  },
  tool: "acts",
  needs: ["run"],
  async run({ runs = [], ...options }, context) {
    const { any, all } = options;
    const until = { any, all, wait: waitWithin(options.wait, context) };
    const results = await wait(context.host, runs, until, {
      ...context.caller,
      onUnread: (unread) => skippedRecords(unread).forEach(context.note),
    });
    return results.length > 0
      ? showRuns(results, { ...options, asList: runs.length === 0 }, context)
      : { lines: [`no unfinished runs${all ? "" : " in this project"}`], json: [] };
  },
});
