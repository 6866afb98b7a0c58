/** Finds what a project reaches outside its repository, which a copy of the repository lacks. */
import fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { orUndefined } from "../errors.ts";
import { readRegularFile } from "../system/files.ts";
import { pathWithin, withForwardSlashes } from "../system/platform.ts";
import type { Copy } from "./copy.ts";

const MANIFEST =
  /^((package|composer|deno|tsconfig.*)\.json|(Cargo|pyproject)\.toml|go\.(mod|work)|requirements.*\.txt|pnpm-workspace\.yaml|Gemfile|Pipfile|pubspec\.yaml|Makefile|CMakeLists\.txt)$/;
const UPWARD_PATH = /(?<![\w./])(\.\.\/)+[\w@.-]+/g;
const SKIPPED = /^(\.git|node_modules|target|\.?venv)$/;
const MANIFEST_LIMIT = 1024 * 1024;
const MOST_FOLDERS = 5000;
const MOST_FOUND = 20;

/** Each as `../sibling (in package.json)`. `command` runs in `cwd`, a folder of the copy. */
export function findUnreachable(copy: Copy, command: string, cwd: string): string[] {
  const found = new Set<string>();
  const consider = (folder: string, target: string, where: string): void => {
    const inProject = resolve(copy.from, relative(copy.to, folder), target);
    const isLost = pathWithin(copy.from, inProject) === undefined && fs.existsSync(inProject) &&
      !fs.existsSync(resolve(folder, target));
    if (isLost) found.add(`${target} (${where})`);
  };
  for (const [target] of command.matchAll(UPWARD_PATH)) consider(cwd, target, "in the command");
  const queue = [copy.to];
  for (const folder of queue) {
    for (const entry of orUndefined(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      const name = (): string => withForwardSlashes(relative(copy.to, path));
      if (entry.isSymbolicLink()) {
        consider(dirname(path), fs.readlinkSync(path), `the link ${name()}`);
      } else if (entry.isDirectory()) {
        if (!SKIPPED.test(entry.name) && queue.length < MOST_FOLDERS) queue.push(path);
      } else if (MANIFEST.test(entry.name)) {
        const reading = readRegularFile(path, MANIFEST_LIMIT);
        const text = reading.state === "read" ? reading.bytes.toString() : "";
        for (const [target] of text.matchAll(UPWARD_PATH)) consider(folder, target, `in ${name()}`);
      }
    }
  }
  return [...found].slice(0, MOST_FOUND);
}
