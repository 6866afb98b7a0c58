/** Edits to installed dependencies, which a check sees although they are no part of the work. */
import fs from "node:fs";
import { orUndefined } from "../../errors.ts";
import { linkStatus } from "../../system/files.ts";
import { type GitPath, onDisk, toText, withoutSlash } from "../git/paths.ts";
import { touchedAt } from "./disk.ts";

/** From when to when, in milliseconds. */
export type Period = [since: number, until: number];

const DEPENDENCIES = /(^|\/)node_modules(\/|$)/;
const PACKAGE = /^.*?node_modules\/(@[^/]+\/)?[^/]+/;
/** Of a package with more edited files than this, only the folder is named. */
const MOST_NAMED = 3;

export function isDependency(path: GitPath): boolean {
  return DEPENDENCIES.test(path);
}

/** The files in these ignored places' dependencies that were written in one of the periods. */
export function editedDependencies(root: string, places: GitPath[], periods: Period[]): string[] {
  const byPackage = new Map<string, string[]>();
  const visit = (folder: string, path: string): void => {
    for (const entry of orUndefined(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
      // Tools keep their caches in such folders. pnpm keeps the packages in one.
      if (entry.name.startsWith(".") && entry.name !== ".pnpm") continue;
      const [inner, name] = [`${folder}/${entry.name}`, `${path}/${entry.name}`];
      if (entry.isDirectory()) visit(inner, name);
      else {
        const status = linkStatus(inner);
        const at = status ? touchedAt(status) : 0;
        if (!periods.some(([since, until]) => at > since && at <= until + 1)) continue;
        const owner = PACKAGE.exec(name)?.[0] ?? name;
        byPackage.set(owner, [...byPackage.get(owner)?.slice(0, MOST_NAMED) ?? [], name]);
      }
    }
  };
  for (const place of new Set(places.filter(isDependency).map(withoutSlash))) {
    const folder = onDisk(root, place);
    if (linkStatus(folder)?.isDirectory()) visit(folder, toText(place));
  }
  return [...byPackage].flatMap(([owner, files]) => files.length > MOST_NAMED ? `${owner}/` : files)
    .sort();
}
