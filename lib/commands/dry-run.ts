import { join, relative } from "node:path";
import { print, printJson } from "../output/print.ts";
import { childCommand } from "../spawn/child-command.ts";
import { statePath } from "../store/home.ts";
import type { Plan } from "../store/record.ts";
import { shellLine } from "../system/self.ts";
import { printable } from "../text/display.ts";
import { findRepository } from "../workspace/repository.ts";
import { treePath } from "../workspace/worktree.ts";

export async function printDryRun(plans: Plan[], json = false): Promise<void> {
  const commands = await Promise.all(plans.map(async (plan) => {
    const { program, args, cwd } = childCommand(plan, {
      ...plan,
      cwd: await futureCwd(plan),
      prompt: "",
      resumedId: plan.resumes?.sessionId ?? null,
    });
    const { backend, model, effort } = plan;
    return { backend, model, effort, cwd, command: [program, ...args] };
  }));
  if (json) printJson(commands.length === 1 ? commands[0] : commands);
  else print(printable(commands.map(({ command }) => shellLine(command)).join("\n")));
}

async function futureCwd({ project, worktree }: Plan): Promise<string> {
  const repository = worktree && await findRepository(project);
  if (!worktree || !repository) return project;
  const tree = treePath(statePath("worktrees", worktree.id), repository.root);
  return join(tree, relative(repository.root, project));
}
