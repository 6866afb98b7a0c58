/** What a child gets beyond its project: images, other folders and the web. */
import fs from "node:fs";
import { resolve } from "node:path";
import { orUndefined, Refusal } from "../errors.ts";
import { type Message, say } from "../message.ts";
import type { Adapter } from "../registry/adapter.ts";
import { ADAPTERS } from "../registry/clis.ts";
import type { Plan } from "../store/plan.ts";
import { realPath } from "../system/files.ts";
import { pathWithin } from "../system/platform.ts";
import { quoted } from "../text/display.ts";
import { gitRootAbove } from "../work/index.ts";
import type { SpawnOptions } from "./launch-options.ts";
import { checkImage } from "./places.ts";

type Extras = Pick<Plan, "images" | "addDirs" | "web">;

/** Refuses what the CLI could not honour. */
export function checkExtras(
  cwd: string,
  adapter: Adapter,
  { image: images = [], "add-dir": folders = [], web = false }: SpawnOptions,
  { project, readOnly, worktree }: Pick<Plan, "project" | "readOnly" | "worktree">,
): Extras {
  const require = (flag: Message, has: (adapter: Adapter) => unknown, fix: string): void => {
    if (has(adapter)) return;
    const others = ADAPTERS.filter(has).map(({ name }) => name).join(", ");
    throw new Refusal(say`${flag} works with ${others} only, not ${adapter.name}: ${fix}`);
  };
  if (images.length > 0) {
    require(say`--image`, (each) => each.takesImages, "name the file in the brief");
  }
  if (web) require(say`--web`, (each) => each.takesWeb, "put what it needs in the brief");
  if (folders.length > 0) {
    // A throwaway worktree guards the project, and no other folder.
    const has = (each: Adapter): unknown =>
      each.takesFolders && (!readOnly || each.readOnlyMode === "holds");
    require(
      say`${readOnly ? "a read-only " : ""}--add-dir`,
      has,
      "copy the files into the project",
    );
  }
  const guarded = worktree && !readOnly ? gitRootAbove(project) : undefined;
  return {
    images: images.map((image) => checkImage(cwd, image)),
    addDirs: [...new Set(folders.map((folder) => checkFolder(cwd, folder, guarded)))],
    web,
  };
}

function checkFolder(cwd: string, given: string, guarded: string | undefined): string {
  const folder = orUndefined(() => realPath(resolve(cwd, given)));
  if (folder === undefined || !fs.statSync(folder).isDirectory()) {
    throw new Refusal(say`${quoted(given)} is not a folder: check --add-dir`);
  }
  if (
    guarded !== undefined &&
    (pathWithin(guarded, folder) ?? pathWithin(folder, guarded)) !== undefined
  ) {
    throw new Refusal(
      say`--add-dir ${quoted(given)} would let the child write in the project, past its worktree:
        name a folder outside it`,
    );
  }
  return folder;
}
