import fs from "node:fs";
import { join } from "node:path";
import { FILE } from "../capture/run-directory.ts";
import { EXIT, orUndefined, Refusal } from "../errors.ts";
import { keepOnly } from "../permissions.ts";
import { type Brief, briefFromFile } from "../spawn/brief.ts";
import { checkProject, checkRunDirectory } from "../spawn/places.ts";
import { planRuns, refuseInsideARun } from "../spawn/plan.ts";
import type { Session } from "../spawn/session.ts";
import { linkStatus } from "../system/files.ts";
import { quoted } from "../text/display.ts";
import { defineCommand, flag, list, parsed, value, type Values } from "./command.ts";
import { givenBrief, launch, LAUNCH_OPTIONS } from "./launch.ts";

const OPTIONS = {
  model: list("NAME", "a model's name or id; repeat it for second opinions"),
  backend: value("CLI", "claude, codex, grok, agy, cursor or muse (default: the model's)"),
  // session.json holds "" for no effort, and scripts pass that back.
  effort: parsed("E", "the reasoning effort (default: the CLI's)", (text) => text),
  project: value("DIR", "where the child works (default: here)"),
  ...LAUNCH_OPTIONS,
  "read-only": flag("let the child read and search, but change nothing"),
  worktree: flag("let the child work in a git worktree; apply brings its changes in"),
  image: list("PATH", "an image for the prompt (codex only); may be repeated"),
  run: value("DIR", "the run's directory, which may hold brief.md (default: a new one)"),
  "resume-id": value("ID", "continue the session whose files are in --run"),
  "limit-retry": flag("this is the one retry: never wait for a limit"),
  "dry-run": flag("print the CLI's command line and launch nothing"),
};
type SpawnOptions = Values<typeof OPTIONS>;

export const spawn = defineCommand({
  name: "spawn",
  about: "Hands one bounded task to another vendor's CLI and captures its report.",
  examples: [
    `--model Astra --task "Fix the failing test in src/parse.ts" --wait 8m`,
    `--model Opus --model Grok --read-only --brief review.md`,
    `--backend codex --worktree --verify "npm test" --brief task.md`,
  ],
  options: OPTIONS,
  async run(options) {
    keepOnly("spawn", "workspace");
    refuseInsideARun();
    const { model: models = [], run, "resume-id": resumeId, "dry-run": dryRun } = options;
    if (models.length > 1 && (run ?? resumeId) !== undefined) {
      throw new Refusal("several models make several new runs: leave out --run and --resume-id");
    }
    const project = checkProject(options.project ?? ".");
    const directory = run === undefined
      ? undefined
      : checkRunDirectory(run, resumeId !== undefined);
    const brief = await briefFor(options, directory);
    const plans = await planRuns({
      backend: options.backend,
      models,
      effort: options.effort || undefined,
      project,
      directory,
      session: await sessionFor(options, project, directory),
      images: options.image,
      readOnly: options["read-only"],
      worktree: options.worktree,
      verify: options.verify,
      timeoutMs: options.timeout,
      idleTimeoutMs: options["idle-timeout"],
      limitRetry: options["limit-retry"],
      background: options.wait !== undefined,
      dryRun,
    });
    if (!dryRun) return await launch(plans, brief, options);
    await (await import("./dry-run.ts")).printDryRun(plans, options.json);
    return EXIT.ok;
  },
});

async function briefFor(options: SpawnOptions, directory: string | undefined): Promise<Brief> {
  const given = await givenBrief(options);
  const file = directory && join(directory, FILE.brief);
  if (!file || !linkStatus(file)) {
    if (given) return given;
    throw new Refusal(
      `there is no task: pass --task or --brief${file ? `, or write ${file}` : ""}`,
    );
  }
  // A pipe in its place would block for ever.
  if (!orUndefined(() => fs.statSync(file).isFile())) {
    throw new Refusal(`the brief ${quoted(file)} is not a regular file: write the task in one`);
  }
  const present = await briefFromFile(file);
  if (!given || given.text.trim() === present.text.trim()) return present;
  throw new Refusal(
    `${quoted(file)} holds another task: leave out --task and --brief, or use a new directory`,
  );
}

async function sessionFor(
  { "resume-id": id, backend, model, effort }: SpawnOptions,
  project: string,
  directory: string | undefined,
): Promise<Session | undefined> {
  if (id === undefined) return undefined;
  const { checkAgainstSession, sessionOfFiles } = await import("../spawn/session.ts");
  const session = await sessionOfFiles(id.trim(), directory);
  checkAgainstSession(
    { backend, model: model?.[0], effort: effort || undefined },
    project,
    session,
  );
  return session;
}
