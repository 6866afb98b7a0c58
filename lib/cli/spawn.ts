import { EXIT } from "../errors.ts";
import * as operation from "../operations/spawn.ts";
import { describeDryRuns } from "../replies/runs.ts";
import { DRY_RUN_OPTION } from "../request/command-options.ts";
import { TABLE } from "../request/launch-options.ts";
import { defineCommand } from "./command.ts";
import { givenBrief, OUTPUT_OPTIONS, showLaunch } from "./launch.ts";
import { print, printJson } from "./print.ts";
import { interruptions, processHost } from "./process.ts";

export const spawn = defineCommand({
  name: "spawn",
  about: "Hands one bounded task to another vendor's CLI and captures its report.",
  examples: [
    `--model Astra --task "Fix the failing test in src/parse.ts" --wait 8m`,
    `--model Opus --model Grok --review main`,
    `--backend codex --worktree --verify "npm test" --fix-rounds 2 --brief task.md`,
  ],
  options: {
    ...TABLE,
    "dry-run": DRY_RUN_OPTION,
    ...OUTPUT_OPTIONS,
  },
  needs: ["run"],
  async run(options) {
    const [host, brief] = [processHost(), await givenBrief(options)];
    if (!options["dry-run"]) {
      return await showLaunch(options, (caller) => operation.spawn(host, brief, options, caller));
    }
    const planned = await operation.dryRun(host, brief, options, { signal: interruptions() });
    if (options.json) printJson(planned.length === 1 ? planned[0] : planned);
    else print(describeDryRuns(planned));
    return EXIT.ok;
  },
});
