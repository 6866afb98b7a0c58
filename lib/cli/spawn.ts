import { EXIT } from "../errors.ts";
import * as operation from "../operations/spawn.ts";
import { SPAWN_OPTIONS } from "../request/launch-options.ts";
import { flag } from "../request/option.ts";
import { shellLine } from "../system/self.ts";
import { printable } from "../text/display.ts";
import { formatDuration } from "../text/duration.ts";
import { defineCommand } from "./command.ts";
import { givenBrief, OUTPUT_OPTIONS, showLaunch, TASK_OPTIONS } from "./launch.ts";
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
    ...TASK_OPTIONS,
    ...SPAWN_OPTIONS,
    "dry-run": flag("print the CLI's command line and launch nothing"),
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
    else print(printable(planned.flatMap(linesOf).join("\n")));
    return EXIT.ok;
  },
});

/** What the settings added comes as comments, so that the whole can still be pasted. */
function linesOf({ command, settings }: operation.DryRun): string[] {
  const added = Object.entries(settings).map(([key, value]) => {
    const shown = typeof value === "number" && key !== "fix-rounds" ? formatDuration(value) : value;
    return `# from the settings: ${key} = ${JSON.stringify(shown)}`;
  });
  return [shellLine(command), ...added];
}
