/** Finds the repository of a folder, and the few facts about it that we rely on. */
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { messageOf, orUndefined } from "../../errors.ts";
import { realPath } from "../../system/files.ts";
import { type Environment, pathWithin, userHome } from "../../system/platform.ts";
import { findGit, Git } from "./git.ts";
import { type GitPath, toGitPath } from "./paths.ts";

const HARMLESS_SETTING =
  /^(core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|excludesfile|attributesfile|trustctime|checkstat)|user\.(name|email))([\n=]|$)/;

export const repositorySchema = z.object({
  root: z.string(),
  gitDirectory: z.string(),
  commonDirectory: z.string(),
  objectFormat: z.string(),
  /** The commit that is checked out; `null` before the first. */
  head: z._default(z.nullable(z.string()), null),
  /** The part of its config that decides how files compare, and who commits. No programs. */
  settings: z.array(z.string().check(z.regex(HARMLESS_SETTING))),
  /**
   * The folder whose untracked files belong to the project: empty for the root, otherwise with a
   * slash at its end. `null` if none do.
   */
  untrackedFolder: z._default(z.nullable(z.string()), ""),
});
export type Repository = z.infer<typeof repositorySchema>;

/**
 * The repository that tracks this folder: `undefined` outside git, or without git. Throws with
 * git's reason where there is one that git cannot read.
 */
export async function findRepository(
  folder: string,
  env: Environment,
): Promise<Repository | undefined> {
  // The look for `.git` spares a project outside git the start of a process.
  const above = gitRootAbove(folder);
  if (above === undefined || findGit(env) === undefined) return undefined;
  try {
    return await describe(folder, env);
  } catch (error) {
    // Sandboxes leave an empty `.git` behind where they guarded that name.
    const isNone = /not a git repository \(or any/.test(messageOf(error)) &&
      !fs.existsSync(join(above, ".git", "objects"));
    if (isNone) return undefined;
    throw new Error(`the repository at ${above} cannot be read: ${messageOf(error)}`);
  }
}

async function describe(folder: string, env: Environment): Promise<Repository | undefined> {
  const git = Git.at(folder, env);
  const facts = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
  const [located, config] = await Promise.all([
    // It exits with 1 before the first commit.
    git.finish(["rev-parse", ...facts, "--verify", "--quiet", "HEAD"], undefined, 1),
    git.run(["config", "-z", "--list"]),
  ]);
  const [top = "", own = "", common = "", objectFormat = "", head] = located.stdout.toString()
    .split("\n");
  const root = realPath(top);
  if (pathWithin(root, folder) === undefined) return undefined;
  // A folder that an enclosing repository ignores is not in git.
  const ignored = root !== folder && await git.finish(["check-ignore", "-q", "."], undefined, 1);
  if (ignored && ignored.code === 0) return undefined;
  const entries = config.toString().split("\0").map((entry) => entry.replace("\n", "="));
  return {
    root,
    gitDirectory: resolve(folder, own),
    commonDirectory: resolve(folder, common),
    objectFormat,
    head: head || null,
    settings: entries.filter((entry) => HARMLESS_SETTING.test(entry)),
    untrackedFolder: untrackedFolderOf(root, folder, entries, env),
  };
}

/** A repository of dotfiles spans the home folder, whose untracked files are keys and logins. */
function untrackedFolderOf(
  root: string,
  project: string,
  settings: string[],
  env: Environment,
): GitPath | null {
  if (holdsHome(project, env)) return null;
  if (!holdsHome(root, env) && isOn({ settings }, "status.showuntrackedfiles", true)) return "";
  const below = pathWithin(root, project);
  return below ? `${toGitPath(below)}/` : "";
}

function holdsHome(folder: string, env: Environment): boolean {
  const named = userHome(env);
  const home = named ? orUndefined(() => realPath(named)) : undefined;
  return home !== undefined && pathWithin(folder, home) !== undefined;
}

/**
 * The folder whose tracked files belong to the project, spelled as `untrackedFolder` is. Those of a
 * home folder hold tokens too, and other programs rewrite them.
 */
export function trackedFolderOf({ root, untrackedFolder }: Repository, env: Environment): GitPath {
  return untrackedFolder && holdsHome(root, env) ? untrackedFolder : "";
}

/** Whether an untracked file or folder belongs to the project. */
export function takesUntracked({ untrackedFolder }: Repository, path: GitPath): boolean {
  return untrackedFolder !== null && path.startsWith(untrackedFolder);
}

/** A boolean of git's config, of which the last value counts. */
export function isOn(
  { settings }: Pick<Repository, "settings">,
  name: string,
  byDefault: boolean,
): boolean {
  const setting = settings.findLast((each) => each.split("=")[0] === name);
  return setting === undefined ? byDefault : !/=(false|no|off|0|)$/i.test(setting);
}

export function gitRootAbove(folder: string): string | undefined {
  if (fs.existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : gitRootAbove(dirname(folder));
}

export function isStillThere({ root }: Repository): boolean {
  return fs.existsSync(join(root, ".git"));
}
