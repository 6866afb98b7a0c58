/** Copies of files that exist nowhere else, for a check or a reviewer. */
import fs from "node:fs";
import { join, relative } from "node:path";
import { realPath, remove } from "../../system/files.ts";
import { randomHex } from "../../system/platform.ts";
import { type GitPath, parentOf, within, withoutSlash } from "../git/paths.ts";
import { type Change, isWhole, reversed, sideOf } from "../snapshot/entry.ts";
import { LIMITS } from "../snapshot/limits.ts";
import { listFiles } from "../snapshot/listing.ts";
import type { ProjectStore } from "../snapshot/project-store.ts";
import type { Held } from "../work-folder.ts";
import { writtenByCheck } from "./commands.ts";
import { chooseCopies, isEnvironment } from "./copies.ts";
import { type Contents, fillFolder, trackerOf } from "./fill.ts";
import { Worktree } from "./worktree.ts";

export interface Copy {
  root: string;
  /** The root of the project that it is a copy of. */
  projectRoot: string;
  /** The folder in it that stands for the run's project. */
  cwd: string;
  /** After a check of this work there: the files that it may have mended or generated for itself. */
  writtenByCheck(work: Change[]): Promise<string[]>;
}

/** A run's files as it leaves them. `present` is a snapshot of the project, if there is one. */
export async function contentsOfRun(
  held: Held,
  project: string,
  present?: { tree: string; ignored: GitPath[] },
): Promise<Contents> {
  const { repository, env, state, store } = held.work;
  // Some work of earlier releases has only the files that it changed.
  const snapshot = state.afterCheck ?? held.work.snapshot ??
    (present && await store.treeWith(present.tree, sideOf(held.work.changesSince(0), "to")));
  if (!snapshot) throw new Error("the run's files were not recorded as a whole");
  const listing = { excluded: [], listsIgnored: true };
  if (held instanceof Worktree && held.isIntact && held.state.setup !== "due") {
    // Until it is freed, it has the child's installs and the setup's output.
    const own = (await listFiles(held.child.asRepository, env, listing)).ignored;
    const places = [...new Set([...own.map(withoutSlash), ...held.state.copies])];
    const isInside = within(places);
    const copies = places.filter((path) =>
      !isEnvironment(held.path, path) && !isInside(parentOf(path))
    );
    return { snapshot, copies, source: held.path, takesUnkept: true };
  }
  const places = present?.ignored ?? (await listFiles(repository, env, listing)).ignored;
  const copies = await chooseCopies(repository, env, places, project);
  return { snapshot, copies, source: repository.root, takesUnkept: true };
}

/** The copy lies in `parent`, so that one which a crash leaves goes with that folder. */
export async function withScratchCopy<T>(
  { store, parent, project }: { store: ProjectStore; parent: string; project: string },
  contents: Contents,
  use: (copy: Copy) => Promise<T>,
): Promise<T> {
  const folder = join(parent, `scratch-${randomHex(4)}`);
  try {
    const { root, snapshot } = await fillFolder(folder, store, contents);
    const projectRoot = store.repository.root;
    const cwd = join(root, relative(projectRoot, project));
    fs.mkdirSync(cwd, { recursive: true });
    const written = async (work: Change[]): Promise<string[]> => {
      const rules = { excluded: contents.copies, limits: LIMITS, keeps: "existing" } as const;
      const { changes } = await trackerOf(realPath(folder), store).changesSince(snapshot, rules);
      return writtenByCheck(changes.filter(isWhole).map(reversed), work);
    };
    return await use({ root, projectRoot, cwd, writtenByCheck: written });
  } finally {
    remove(folder);
  }
}
