import * as operation from "../operations/resume.ts";
import { RESUME_OPTIONS } from "../request/launch-options.ts";
import { defineCommand } from "./command.ts";
import { givenBrief, OUTPUT_OPTIONS, showLaunch } from "./launch.ts";
import { processHost } from "./process.ts";

export const resume = defineCommand({
  name: "resume",
  about:
    "Continues a run's session as a new run, with the same CLI, model, effort, permissions,\n" +
    "worktree, time limits and check. Without a task, the child is told to finish the old one.",
  examples: ["resume RUN --wait 8m", `resume RUN --task "Use the second option"`],
  operands: "RUN",
  options: { ...RESUME_OPTIONS, ...OUTPUT_OPTIONS },
  needs: ["run"],
  async run(options, [run = ""]) {
    const brief = await givenBrief(options);
    return await showLaunch(
      options,
      (caller) => operation.resume(processHost(), run, brief, options, caller),
    );
  },
});
