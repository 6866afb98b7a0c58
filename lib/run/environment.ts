/** The variables with which a run starts its child, its setup and its check. */
import { relative, resolve } from "node:path";
import { inCopy, prepareCopy } from "../check/copy-environment.ts";
import type { Copy } from "../check/copy.ts";
import { markPackages } from "../check/python/packages.ts";
import type { RunState } from "../store/record.ts";
import { lastStep, type StepOf } from "../store/steps.ts";
import { RUN_VARIABLE } from "../system/host.ts";
import { type Environment, isWindows, pathWithin } from "../system/platform.ts";
import { someOf } from "../text/display.ts";
import { gitRootAbove } from "../work/index.ts";
import type { Run } from "./run.ts";

export type { Copy };
type Place = StepOf<"prepared">["place"];

/** With a `copy`, whatever led into the project leads into that. */
export function insideRun(
  parent: Environment,
  directory: string,
  cwd: string,
  copy?: Copy,
): Environment {
  // Without this, an npm shim would take a `node.cmd` in the project for Node.
  const system = isWindows ? { NoDefaultCurrentDirectoryInExePath: "1" } : { PWD: cwd };
  // A parent inside a git hook would point the child's git at the user's own index.
  const inherited = Object.fromEntries(
    Object.entries(parent).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)),
  );
  const own = copy ? inCopy(inherited, copy) : inherited;
  return { ...own, ...system, [RUN_VARIABLE]: directory };
}

/** The run's worktree, if it has one. */
export function copyOf(
  state: Pick<RunState, "plan" | "history">,
  place: Place | undefined = lastStep(state, "prepared")?.place,
): Copy | undefined {
  if (!place?.worktree) return undefined;
  const to = place.worktree.path;
  return { from: resolve(state.plan.project, relative(place.cwd, to)), to };
}

/** Gives a worktree its own environment, and warns of what still leads into the project. */
export async function prepareEnvironment(run: Run, place: Place): Promise<void> {
  const copy = copyOf(run.record, place);
  if (!copy) return;
  const { project, setup, verify } = run.plan;
  const commands = [setup ?? "", verify ?? ""];
  const left = await prepareCopy({ copy, folder: project, commands, env: run.host.env });
  markPackages(copy, place.cwd, { anew: false });
  const warning = stillLeadOut(left);
  if (warning) run.warn(warning);
}

export function stillLeadOut(names: readonly string[]): string | undefined {
  if (names.length === 0) return undefined;
  return `these still lead to your files, not the copy's: ${someOf(names, 8)}`;
}

/**
 * A check from the settings runs in its table's folder, or in the copy's. A table above the
 * repository speaks for many projects, so its check runs where the child does.
 */
export function checkFolderOf(state: Pick<RunState, "plan" | "history">): string {
  const { project, verifyIn } = state.plan;
  const root = gitRootAbove(project);
  const isOwn = verifyIn !== null && (!root || pathWithin(root, verifyIn) !== undefined);
  const cwd = lastStep(state, "prepared")?.place.cwd ?? project;
  return isOwn ? resolve(cwd, relative(project, verifyIn)) : cwd;
}
