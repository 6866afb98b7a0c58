import { Refusal } from "../errors.ts";
import { say } from "../message.ts";
import { type DryRun, dryRun, spawn } from "../operations/spawn.ts";
import type { Lines } from "../reply/lines.ts";
import { GROUP, ROWS, TABLE } from "../request/launch-options.ts";
import { flag } from "../request/option.ts";
import { RUN_ID } from "../store/home.ts";
import type { Host } from "../system/host.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { shellLine } from "../system/self.ts";
import { exactDuration } from "../text/duration.ts";
import { redact } from "../text/secrets.ts";
import { defineCommand } from "./command.ts";
import { launchAndWait, OUTPUT_OPTIONS, readTask } from "./launching.ts";
import { showRuns } from "./showing.ts";

export const command = defineCommand({
  name: "spawn",
  purpose: "hand a task to a CLI (the default command)",
  about: "Hands one bounded task to another vendor's CLI and captures its report.",
  toolAbout: "Hands one bounded task to another vendor's coding CLI (claude, codex, grok, gemini " +
    "and others) and returns its report. If it takes longer, this returns the run's id for wait; " +
    "never start a task twice. The child can change the project unless read_only, review or " +
    "worktree is set. Relative paths start at the project.",
  examples: [
    `--model Astra --task "Fix the failing test" --verify "npm test" --wait 8m`,
    `--model Opus --model Grok --review main --wait 8m`,
    `--model codex --brief task.md --worktree --reviewer Opus --fix-rounds 2 --wait 8m`,
  ],
  options: {
    ...TABLE,
    ...OUTPUT_OPTIONS,
    "dry-run": { ...flag("show the CLI's command line and launch nothing"), group: GROUP.output },
  },
  tool: "acts",
  needs: ["run"],
  async run({ json, quiet, "exit-status": exitStatus, "dry-run": isDry, ...options }, context) {
    const { host, reader } = context;
    // In the other tools, `run` is a run's id.
    if (reader === "tool" && (options.run === "last" || RUN_ID.test(options.run ?? ""))) {
      throw new Refusal(say`--run names a folder for a new run: to continue a run, call resume`);
    }
    const brief = await readTask(options, context);
    if (isDry) {
      const planned = (await dryRun(host, brief, options, context.interruptible()))
        .map((each) => masked(host, each));
      return { lines: planned.flatMap(describe), json: planned.length > 1 ? planned : planned[0] };
    }
    const results = await launchAndWait(
      options.wait,
      context,
      (wait, caller) => spawn(host, brief, { ...options, wait }, caller),
    );
    return showRuns(results, { json, quiet, "exit-status": exitStatus }, context);
  },
});

/** A check or a setup command may hold a key. */
function masked({ env }: Host, planned: DryRun): DryRun {
  const { cwd: project, settings } = planned;
  const secrets = runSecrets({ env, project, commands: [settings.setup, settings.verify] });
  const entries = Object.entries(settings)
    .map(([key, value]) => [key, typeof value === "string" ? redact(value, secrets) : value]);
  return { ...planned, settings: Object.fromEntries(entries) };
}

/** What the settings added comes as comments, so that the whole can still be pasted. */
function describe({ command, settings }: DryRun): Lines {
  const comments = Object.entries(settings).map(([key, value]) => {
    const isDuration = ROWS.some(([name, row]) => name === key && row.placeholder === "DUR");
    const shown = isDuration ? exactDuration(Number(value)) : value;
    return `# from the settings: ${key} = ${JSON.stringify(shown)}`;
  });
  return [shellLine(command), ...comments];
}
