/** The ignored files that come along into a worktree, so that the project's tests run there. */
import fs from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import process from "node:process";
import { setImmediate } from "node:timers/promises";
import { hasCode, messageOf, orUndefined } from "../../errors.ts";
import { PROJECT_SETTINGS } from "../../registry/clis.ts";
import { cloneTree } from "../../system/clone.ts";
import {
  linkStatus,
  makePrivateFolder,
  realPath,
  remove,
  renamePatiently,
} from "../../system/files.ts";
import {
  type Environment,
  isWindows,
  pathWithin,
  SYSTEM_ENVIRONMENT,
} from "../../system/platform.ts";
import { findProgram } from "../../system/find-program.ts";
import { runTool } from "../../system/run-tool.ts";
import { MINUTE } from "../../text/duration.ts";
import { someOf } from "../../text/display.ts";
import {
  foldersAbove,
  type GitPath,
  onDisk,
  parentOf,
  toGitPath,
  toText,
  within,
  withoutSlash,
} from "../git/paths.ts";
import { withFrozen } from "../git/private-git.ts";
import type { Repository } from "../git/repository.ts";
import { isDependency } from "../snapshot/dependencies.ts";
import { Disk } from "../snapshot/disk.ts";
import { environmentsAmong } from "../snapshot/listing.ts";
import { type Copying, targetInCopy } from "./links.ts";

const INCLUDE_FILE = ".worktreeinclude";
/** Agents' instructions, which people often keep out of git. */
const INSTRUCTIONS = /(^|\/)(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md$/;
const BUILD_MARK = /(^|\/)(CMakeCache\.txt|config\.status|build\.ninja)$/;
/** pnpm's scripts there hold the absolute path of the project's packages. */
const SHIM = /(^|\/)node_modules\/\.bin\/[^/]+$/;
/** Other runs of this process, and our own git commands, need their turn. */
const FILES_PER_TURN = 20;
const COPY_TIMEOUT_MS = 20 * MINUTE;
/** Of a folder that was copied whole, one file in so many is measured. */
const SIZE_SAMPLE = 8;

/** The files and folders to copy, among those that the project ignores. */
export async function chooseCopies(
  repository: Repository,
  env: Environment,
  ignored: GitPath[],
  project: string,
): Promise<GitPath[]> {
  const { root } = repository;
  const always = ignored.filter((path) => isDependency(path) || INSTRUCTIONS.test(path));
  const list = ["ls-files", "-z", "--others", "--ignored", "-X", INCLUDE_FILE];
  const named = fs.statSync(join(root, INCLUDE_FILE), { throwIfNoEntry: false })?.isFile()
    ? await withFrozen(repository, env, (git) => git.list(list))
    : [];
  // A folder of settings that git tracks may hold ignored files.
  const wanted = settingsOf(root, project);
  const settings = [
    ...new Set([
      ...wanted.filter(within(ignored)),
      ...ignored.map(withoutSlash).filter(within(wanted)),
    ]),
  ];
  const isTaken = within([
    ...always,
    ...settings,
    ...ignored.filter((path) => path.endsWith("/") && isEnvironment(root, path)),
    ...environmentsAmong(named),
    ...buildsAmong(named),
  ]);
  return [...always, ...settings, ...named.filter(within(ignored)).filter((path) => !isTaken(path))]
    .map(withoutSlash).filter((path) => !isEnvironment(root, path));
}

/** A configured build holds the project's path, so in a copy it would build the user's files. */
function buildsAmong(files: GitPath[]): GitPath[] {
  return files.filter((path) => BUILD_MARK.test(path))
    .flatMap((path) => parentOf(path) || [path, "Makefile", "CMakeFiles"]);
}

/** The CLIs' settings, without which a child would lose the user's bans and provider. */
function settingsOf(root: string, project: string): GitPath[] {
  const own = toGitPath(pathWithin(root, project) ?? "");
  const folders = own === ""
    ? [""]
    : ["", ...[own, ...foldersAbove(own)].map((each) => `${each}/`)];
  return folders.flatMap((folder) => PROJECT_SETTINGS.map((name) => folder + name))
    .filter((path) => fs.existsSync(onDisk(root, path)));
}

/** A Python environment holds its own path, so a copy of it would lead back into the project. */
export function isEnvironment(root: string, path: GitPath): boolean {
  return fs.existsSync(join(onDisk(root, path), "pyvenv.cfg"));
}

/** Copies into a folder of ours first, so that a kill leaves no half of a folder in the worktree. */
export class Copier {
  /** The size of what was copied, about. */
  bytes = 0;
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
      const real = orUndefined(() => realPath(source)) ?? source;
      const isShared = pathWithin(this.roots.from, real) === undefined;
      const from = isShared ? real : source;
      const [to, status] = [join(this.incoming, String(at)), linkStatus(from)];
      const isCloned = status?.isDirectory() &&
        (await cloneTree(from, to) || await this.#copyWithCp(from, to));
      if (isCloned) this.#retarget(from, to, toText(path));
      else await this.#copy(from, to, toText(path), status);
    }
  }

  /** Moves what was fetched into the worktree, wherever nothing is in the way. */
  moveIn(): void {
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
      if (!kind || kind.isFile()) this.#copyFile(from, to, path);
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

  /** GNU cp is about twice as fast as we are, and works beside git. False if it fails. */
  async #copyWithCp(from: string, to: string): Promise<boolean> {
    if (process.platform !== "linux") return false;
    const program = findProgram("cp", SYSTEM_ENVIRONMENT);
    const args = ["-R", "-P", "--preserve=mode,timestamps", "--reflink=auto", from, to];
    const finished = program &&
      await runTool({ program, args, env: SYSTEM_ENVIRONMENT }, COPY_TIMEOUT_MS);
    if (finished && finished.code === 0) return true;
    remove(to);
    return false;
  }

  /** It keeps its time, so that what was stale in the project is stale in the copy. */
  #copyFile(from: string, to: string, path: string): void {
    const { atimeMs, mtimeMs, size } = fs.statSync(from);
    fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
    if (SHIM.test(path)) this.#retargetShim(to);
    fs.utimesSync(to, atimeMs / 1000, mtimeMs / 1000);
    this.bytes += size;
  }

  #retarget(from: string, to: string, path: string): void {
    for (const entry of fs.readdirSync(to, { withFileTypes: true })) {
      const [source, copy, name] = [
        `${from}/${entry.name}`,
        `${to}/${entry.name}`,
        `${path}/${entry.name}`,
      ];
      if (entry.isFile() && ++this.#count % SIZE_SAMPLE === 1) {
        this.bytes += SIZE_SAMPLE * fs.statSync(copy).size;
      }
      if (entry.isDirectory()) this.#retarget(source, copy, name);
      else if (entry.isFile() && SHIM.test(name)) this.#retargetShim(copy);
      else if (entry.isSymbolicLink()) {
        fs.unlinkSync(copy);
        this.#copyLink(source, copy, name);
      }
    }
  }

  #retargetShim(file: string): void {
    const text = fs.readFileSync(file, "utf8");
    const moved = text.replaceAll(this.roots.from + sep, () => this.roots.to + sep);
    const isScript = text.startsWith("#!") || /\.(cmd|ps1)$/i.test(file);
    if (isScript && moved !== text) orUndefined(() => fs.writeFileSync(file, moved));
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
