/** A command that names the project would test, or install into, the user's files and not a copy. */
import { orUndefined, Refusal } from "../errors.ts";
import { option, say } from "../message.ts";
import { realPathOfFuture } from "../system/files.ts";
import { type Environment, pathWithin, userHome } from "../system/platform.ts";
import { quoted } from "../text/display.ts";
import { gitRootAbove } from "../work/index.ts";
import { mentionsOf } from "./copy.ts";
import { absolutePathsIn } from "./shell-line.ts";

/** The root of the project's repository, if the command names that or a path in it. */
export function projectPathIn(
  command: string,
  project: string,
  env: Environment,
): string | undefined {
  const home = userHome(env);
  const repository = gitRootAbove(project) ?? project;
  // A home under git holds the user's tools as well.
  const root = home && pathWithin(repository, home) !== undefined ? project : repository;
  const isInside = (path: string): boolean =>
    pathWithin(root, orUndefined(() => realPathOfFuture(path)) ?? path) !== undefined;
  const isNamed = absolutePathsIn(command, home).some(isInside) || mentionsOf(root).test(command);
  return isNamed ? root : undefined;
}

/** For a command that is to run in a copy. */
export function refuseProjectPath(
  name: "verify" | "setup",
  command: string | null | undefined,
  project: string,
  env: Environment,
): void {
  const root = command && projectPathIn(command, project, env);
  if (!root) return;
  throw new Refusal(
    say`${option(name)} names the project's own path, ${quoted(root)}, so it would work on your
      files and not on the copy's: it starts in the copy, so give paths relative to the project,
      and list any ignored file that it needs in .worktreeinclude`,
  );
}
