/** Ignored files: those that a machine can make again, and those that may be somebody's work. */
import { orUndefined } from "../../errors.ts";
import { namesIn } from "../../system/files.ts";
import { Disk, stampOf } from "./disk.ts";
import { foldersAbove, type GitPath, isReachable, onDisk, withoutSlash } from "../git/paths.ts";

const DISPOSABLE_FOLDER =
  /(^|\/)(node_modules|__pycache__|\.venv|\.(\w+_)?cache|\.(tox|gradle|turbo|next|nuxt|yarn|pnpm-store|parcel-cache|nyc_output)|[^/]+\.egg-info)(\/|$)/;
const DISPOSABLE_FILE = /\.(pyc|tsbuildinfo|eslintcache|coverage|DS_Store)$/;
/** `venv` and `coverage` may be source. A folder with one of these files is not. */
const MARKS = [
  ...["CACHEDIR.TAG", "pyvenv.cfg", "lcov.info", "clover.xml", "cobertura-coverage.xml"],
  ...["coverage-final.json", "coverage-summary.json", ".resultset.json", "block-navigation.js"],
];
/** With more files than this, a folder is named in their place. */
const MOST_NAMED = 10;

/** Dependencies and caches. */
export function isDisposable(path: GitPath): boolean {
  return DISPOSABLE_FOLDER.test(path) || DISPOSABLE_FILE.test(path);
}

/** The files at or below these places that are neither, each with its stamp. */
export function stampsBelow(root: string, places: GitPath[]): Map<GitPath, string> {
  const disk = new Disk(root);
  const skips = (folder: GitPath): boolean =>
    isDisposable(folder) || namesIn(onDisk(root, folder)).some((name) => MARKS.includes(name));
  const files = places.map(withoutSlash).filter((place) =>
    !isReachable(place) || disk.status(place)
  )
    .flatMap((place) => [...disk.walk(place, skips)]).filter((path) => !isDisposable(path));
  return new Map(files.map((path) => [path, stampOf(orUndefined(() => disk.file(path)))]));
}

/** Shortens a list of files by naming the outermost crowded folders among `places`. */
export function collapse(files: GitPath[], places: GitPath[]): GitPath[] {
  const isPlace = new Set(places.map(withoutSlash));
  const groups = new Map<GitPath, GitPath[]>();
  for (const path of files) {
    const place = foldersAbove(path).findLast((folder) => isPlace.has(folder)) ?? path;
    const group = groups.get(place) ?? [];
    group.push(path);
    groups.set(place, group);
  }
  return [...groups].flatMap(([place, group]) => group.length > MOST_NAMED ? [`${place}/`] : group);
}
