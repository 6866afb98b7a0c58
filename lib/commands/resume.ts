import { resume } from "../operations/resume.ts";
import { RESUME_OPTIONS } from "../request/launch-options.ts";
import { findShowable } from "../store/lookup.ts";
import { type Context, defineCommand, RUN } from "./command.ts";
import { launchAndWait, OUTPUT_OPTIONS, readTask } from "./launching.ts";
import { showRuns } from "./showing.ts";

export const command = defineCommand({
  name: "resume",
  purpose: "continue a run, or hand it to another model",
  about: "Continues an ended run as a new one, with the same session, permissions, worktree, " +
    "limits, check and reviewers. Without a task, the child finishes the old one.",
  examples: [
    `resume RUN --task "Use the second option" --wait 8m`,
    "resume RUN --model Opus --wait 8m",
  ],
  operands: { run: RUN },
  required: ["run"],
  options: { ...RESUME_OPTIONS, ...OUTPUT_OPTIONS },
  tool: "acts",
  needs: ["run"],
  async run({ run: name, json, quiet, "exit-status": exitStatus, ...options }, given) {
    const [run, context] = given.reader === "tool" ? inItsProject(name, given) : [name, given];
    const brief = await readTask(options, context);
    const results = await launchAndWait(
      options.wait,
      context,
      (wait, caller) =>
        resume(
          context.host,
          run,
          brief,
          { ...options, wait },
          caller,
        ),
    );
    return showRuns(results, { json, quiet, "exit-status": exitStatus }, context);
  },
});

/** A server's own folder means nothing to its client, so relative paths start at the run's. */
function inItsProject(name: string, context: Context): [run: string, Context] {
  const { id, project } = findShowable(context.host, name).result;
  return [id, { ...context, host: { ...context.host, cwd: project } }];
}
