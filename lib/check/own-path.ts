/** A command that names the project would test, or install into, the user's files and not a copy. */
import { orUndefined, Refusal } from "../errors.ts";
import { option, say } from "../message.ts";
import { realPathOfFuture } from "../system/files.ts";
import { type Environment, pathWithin, userHome } from "../system/platform.ts";
import { quoted } from "../text/display.ts";
import { gitRootAbove } from "../work/index.ts";
import { mentionsOf } from "./copy.ts";
import { absolutePathsIn } from "./shell-line.ts";

/** Throws if the command, which is to run in a copy, names a path in the project's repository. */
export function refuseProjectPath(
  name: "verify" | "setup",
  command: string | null | undefined,
  project: string,
  env: Environment,
): void {
  if (!command) return;
  const home = userHome(env);
  const repository = gitRootAbove(project) ?? project;
  // A home under git holds the user's tools as well.
  const root = home && pathWithin(repository, home) !== undefined ? project : repository;
  const isInside = (path: string): boolean =>
    pathWithin(root, orUndefined(() => realPathOfFuture(path)) ?? path) !== undefined;
  const named = absolutePathsIn(command, home).some(isInside) || mentionsOf(root).test(command);
  if (!named) return;
  throw new Refusal(
    say`${option(name)} names the project's own path, ${quoted(root)}, so it would work on your
      files and not on the copy's: it starts in the copy, so give paths relative to the project,
      and list any ignored file that it needs in .worktreeinclude`,
  );
}
