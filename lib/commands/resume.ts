import { keepOnly } from "../permissions.ts";
import { briefFromText } from "../spawn/brief.ts";
import { checkProject } from "../spawn/places.ts";
import { planRuns, refuseInsideARun } from "../spawn/plan.ts";
import { CONTINUE_TASK } from "../spawn/prompt.ts";
import { sessionOfRun } from "../spawn/session.ts";
import { findRecord } from "../store/lookup.ts";
import { defineCommand } from "./command.ts";
import { givenBrief, launch, LAUNCH_OPTIONS } from "./launch.ts";

export const resume = defineCommand({
  name: "resume",
  about:
    "Continues a run's session as a new run, with the same CLI, model, effort, permissions,\n" +
    "worktree, time limits and check. Without a task, the child is told to finish the old one.",
  examples: ["resume RUN --wait 8m", `resume RUN --task "Use the second option"`],
  operands: "RUN",
  options: LAUNCH_OPTIONS,
  async run(options, [run = ""]) {
    keepOnly("spawn", "workspace");
    refuseInsideARun();
    const earlier = findRecord(run);
    const brief = await givenBrief(options);
    const session = await sessionOfRun(earlier);
    const plans = await planRuns({
      session,
      project: checkProject(session.project),
      verify: options.verify ?? earlier.plan.verify ?? undefined,
      timeoutMs: options.timeout ?? earlier.plan.timeoutMs,
      idleTimeoutMs: options["idle-timeout"] ?? earlier.plan.idleTimeoutMs,
      background: options.wait !== undefined,
    });
    const title = earlier.result.title;
    return await launch(plans, brief ?? { ...briefFromText(CONTINUE_TASK), title }, options);
  },
});
