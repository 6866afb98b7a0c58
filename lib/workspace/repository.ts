import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { once } from "../once.ts";
import { pathWithin } from "../system/platform.ts";
import { findGit, Git } from "./git.ts";

export const repositorySchema = once(() =>
  z.object({
    root: z.string(),
    gitDirectory: z.string(),
    commonDirectory: z.string(),
    objectFormat: z.string(),
    /** The part of its config that decides how files compare; none of it names a program. */
    settings: z.array(z.string()),
  })
);
export type Repository = z.infer<ReturnType<typeof repositorySchema>>;

const HARMLESS_SETTING =
  /^core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|excludesfile|trustctime|checkstat)(\n|$)/;

/** The repository that tracks this folder. `undefined` outside git, or without git. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
  // The look for `.git` spares a project outside git the start of a process.
  if (gitRootAbove(folder) === undefined || findGit() === undefined) return undefined;
  const git = new Git(folder);
  const facts = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
  try {
    const [located, config] = await Promise.all([
      git.line(["rev-parse", ...facts]),
      git.list(["config", "-z", "--list"]),
    ]);
    const [top = "", own = "", common = "", objectFormat = ""] = located.split("\n");
    const root = fs.realpathSync(top);
    if (pathWithin(root, folder) === undefined) return undefined;
    // A folder that an enclosing repository ignores is not in git.
    if (root !== folder && await git.run(["check-ignore", "-q", "."]).catch(() => false)) {
      return undefined;
    }
    return {
      root,
      gitDirectory: resolve(folder, own),
      commonDirectory: resolve(folder, common),
      objectFormat,
      settings: config.filter((entry) => HARMLESS_SETTING.test(entry))
        .map((entry) => entry.replace("\n", "=")),
    };
  } catch {
    return undefined;
  }
}

/** A submodule or a nested clone whose root is exactly this folder. */
export async function repositoryAt(folder: string): Promise<Repository | undefined> {
  const found = fs.existsSync(join(folder, ".git")) ? await findRepository(folder) : undefined;
  return found?.root === folder ? found : undefined;
}

export function gitRootAbove(folder: string): string | undefined {
  if (fs.existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : gitRootAbove(dirname(folder));
}
