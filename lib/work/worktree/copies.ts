/** The ignored files that come along into a worktree, so that the project's tests run there. */
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { hasCode, messageOf, orUndefined } from "../../errors.ts";
import { linkStatus, makePrivateFolder, remove, renamePatiently } from "../../system/files.ts";
import { isWindows, pathWithin } from "../../system/platform.ts";
import { someOf } from "../../text/display.ts";
import type { Baseline } from "../snapshot/baseline.ts";
import { Disk } from "../snapshot/disk.ts";
import { type Copying, targetInCopy } from "./links.ts";
import { foldersAbove, type GitPath, onDisk, toText, within, withoutSlash } from "../git/paths.ts";

const INCLUDE_FILE = ".worktreeinclude";
const DEPENDENCIES = /(^|\/)node_modules(\/|$)/;
/** Agents' instructions, which people often keep out of git. */
const INSTRUCTIONS = /(^|\/)(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md$/;
/** Other runs of this process, and our own git commands, need their turn. */
const FILES_PER_TURN = 20;

export function isDependency(path: GitPath): boolean {
  return DEPENDENCIES.test(path);
}

/** The files and folders to copy, among those that the project ignores. */
export async function chooseCopies(project: Baseline): Promise<GitPath[]> {
  const { root, state: { ignored, ours } } = project;
  const always = ignored.filter((path) => isDependency(path) || INSTRUCTIONS.test(path));
  const named = fs.statSync(join(root, INCLUDE_FILE), { throwIfNoEntry: false })?.isFile()
    ? await project.gitOf(0).list(["ls-files", "-z", "--others", "--ignored", "-X", INCLUDE_FILE])
    : [];
  const [isIgnored, isTaken] = [within(ignored), within([...always, ...ours])];
  return [...always, ...named.filter((path) => isIgnored(path) && !isTaken(path))].map(
    withoutSlash,
  );
}

/** Copies into a folder of ours first, so that a kill leaves no half of a folder in the worktree. */
export class Copier {
  readonly #failures: string[] = [];
  #paths: GitPath[] = [];
  #count = 0;

  constructor(private readonly roots: Copying, private readonly incoming: string) {}

  /** Files that could not be copied. A full disk is an error. */
  get warnings(): string[] {
    const failures = this.#failures;
    return failures.length > 0 ? [`not copied into the worktree: ${someOf(failures, 3)}`] : [];
  }

  async fetch(paths: GitPath[]): Promise<void> {
    remove(this.incoming);
    makePrivateFolder(this.incoming);
    this.#paths = paths;
    for (const [at, path] of paths.entries()) {
      const source = onDisk(this.roots.from, path);
      // Through a link to a folder that is shared with other checkouts, an install would reach them.
      const real = orUndefined(() => fs.realpathSync(source)) ?? source;
      const isShared = pathWithin(this.roots.from, real) === undefined;
      const from = isShared ? real : source;
      await this.#copy(from, join(this.incoming, String(at)), toText(path), linkStatus(from));
    }
  }

  /** Moves what was fetched into the worktree, wherever nothing is in the way. */
  deliver(): void {
    const disk = new Disk(this.roots.to);
    for (const [at, path] of this.#paths.entries()) {
      const [copy, target] = [join(this.incoming, String(at)), onDisk(this.roots.to, path)];
      const isBlocked = linkStatus(target) ||
        foldersAbove(path).some((folder) => disk.status(folder)?.isDirectory() === false);
      if (isBlocked || !linkStatus(copy)) continue;
      fs.mkdirSync(dirname(target), { recursive: true });
      renamePatiently(copy, target);
    }
    remove(this.incoming);
  }

  async #copy(from: string, to: string, path: string, kind?: fs.Dirent | fs.Stats): Promise<void> {
    if (++this.#count % FILES_PER_TURN === 0) await setImmediate();
    try {
      if (!kind || kind.isFile()) fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
      else if (kind.isSymbolicLink()) this.#copyLink(from, to, path);
      else if (kind.isDirectory()) {
        fs.mkdirSync(to);
        for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
          const { name } = entry;
          await this.#copy(`${from}/${name}`, `${to}/${name}`, `${path}/${name}`, entry);
        }
      }
    } catch (error) {
      if (hasCode(error, "ENOSPC", "EDQUOT")) throw error;
      this.#failures.push(`${path} (${messageOf(error).split(/[:,]/)[0]})`);
    }
  }

  #copyLink(from: string, to: string, path: string): void {
    const original = fs.readlinkSync(from);
    const absolute = resolve(dirname(from), original);
    const target = targetInCopy(this.roots, path, original) ?? absolute;
    if (isWindows && orUndefined(() => fs.statSync(absolute).isDirectory())) {
      // A junction needs no privilege, but an absolute target.
      fs.symlinkSync(resolve(this.roots.to, dirname(path), target), to, "junction");
    } else fs.symlinkSync(target, to);
  }
}

/** Deletes copies from a worktree. Each leaves it in one step, so that a resume sees it missing. */
export function freeCopies(tree: string, paths: GitPath[], trash: string): void {
  const disk = new Disk(tree);
  remove(trash);
  makePrivateFolder(trash);
  for (const [at, path] of paths.filter((path) => disk.status(path)).entries()) {
    // What stays only takes space.
    orUndefined(() => fs.renameSync(onDisk(tree, path), join(trash, String(at))));
  }
  remove(trash);
}
