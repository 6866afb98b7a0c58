/** Finds the repository of a folder, and the few facts about it that we rely on. */
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { messageOf } from "../errors.ts";
import { type Environment, pathWithin } from "../system/platform.ts";
import { findGit, Git } from "./git.ts";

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
    return await describe(Git.at(folder, env));
  } catch (error) {
    // Sandboxes leave an empty `.git` behind where they guarded that name.
    const isNone = /not a git repository \(or any/.test(messageOf(error)) &&
      !fs.existsSync(join(above, ".git", "objects"));
    if (isNone) return undefined;
    throw new Error(`the repository at ${above} cannot be read: ${messageOf(error)}`);
  }
}

async function describe(git: Git): Promise<Repository | undefined> {
  const folder = git.cwd;
  const facts = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
  const [located, config] = await Promise.all([
    // It exits with 1 before the first commit.
    git.finish(["rev-parse", ...facts, "--verify", "--quiet", "HEAD"], undefined, 1),
    git.run(["config", "-z", "--list"]),
  ]);
  const [top = "", own = "", common = "", objectFormat = "", head] = located.stdout.toString()
    .split("\n");
  const root = fs.realpathSync(top);
  if (pathWithin(root, folder) === undefined) return undefined;
  // A folder that an enclosing repository ignores is not in git.
  const ignored = root !== folder && await git.finish(["check-ignore", "-q", "."], undefined, 1);
  if (ignored && ignored.code === 0) return undefined;
  return {
    root,
    gitDirectory: resolve(folder, own),
    commonDirectory: resolve(folder, common),
    objectFormat,
    head: head || null,
    settings: config.toString().split("\0").filter((entry) => HARMLESS_SETTING.test(entry))
      .map((entry) => entry.replace("\n", "=")),
  };
}

/** A boolean of git's config, of which the last value counts. */
export function isOn({ settings }: Repository, name: string, byDefault: boolean): boolean {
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
