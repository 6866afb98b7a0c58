/**
 * Files' exact bytes, as blobs in a git directory of our own. No line ending is converted and no
 * filter runs. git does the reading and writing, in bulk and whatever the names.
 */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { makePrivateFolder, namesIn, remove, writeAtomically } from "../../system/files.ts";
import { type Environment, randomHex } from "../../system/platform.ts";
import { type Entry, type Files, MODE } from "./entry.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, nulSeparated } from "../git/paths.ts";
import { createGitDirectory, inTemporaryFolder, privateGit } from "../git/private-git.ts";
import { isOn, type Repository } from "../git/repository.ts";

export const RAW_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff\n";

export class Store {
  /** For comparing only: files get their ids, and their bytes are not stored. */
  isForIdsOnly = false;

  constructor(
    readonly folder: string,
    readonly repository: Repository,
    readonly env: Environment,
  ) {}

  get git(): Git {
    return privateGit(this.env, this.folder, this.folder, this.repository)
      .with({}, ["core.autocrlf=false", "core.ignorecase=false"]);
  }

  create(lenders: string[] = []): this {
    createGitDirectory(this.folder, this.repository.objectFormat, lenders);
    fs.writeFileSync(join(this.folder, "info", "attributes"), RAW_ATTRIBUTES);
    return this;
  }

  /** A store that has all of this one's blobs, and forgets those that it gains. */
  withScratch<T>(use: (scratch: Store) => Promise<T>): Promise<T> {
    return inTemporaryFolder((folder) =>
      use(new Store(folder, this.repository, this.env).create([join(this.folder, "objects")]))
    );
  }

  /** The mode of a file in a project whose file system may lack the run bit, or links. */
  modeOnDisk(mode: string): string {
    const setting = mode === MODE.link ? "core.symlinks" : "core.filemode";
    return isOn(this.repository, setting, true) ? mode : MODE.file;
  }

  /** Stores the files and links that exist at these paths. */
  async keep(root: string, paths: GitPath[]): Promise<Map<GitPath, Entry>> {
    if (paths.length === 0) return new Map();
    const listed = await this.withIndex(new Map(), async (git) => {
      const add = [
        "update-index",
        "-z",
        "--add",
        "--remove",
        ...this.isForIdsOnly ? ["--info-only"] : [],
        "--stdin",
      ];
      await git.on(root).run(add, nulSeparated(paths.toSorted()));
      return await git.list(["ls-files", "-z", "--stage"]);
    });
    return new Map(listed.map((record) => {
      const [mode = "", id = ""] = record.split(" ", 2);
      return [record.slice(record.indexOf("\t") + 1), { mode, id }];
    }));
  }

  /** Writes the files below a folder. Whatever is in their way is an error, unless `force`. */
  async checkOut(files: Files, folder: string, force = false): Promise<void> {
    if (files.size === 0) return;
    const args = ["checkout-index", "--all", ...force ? ["--force"] : []];
    await this.withIndex(files, (git) => git.on(folder).run(args));
  }

  /** An index for one use: a git that is killed leaves a lock beside it. */
  async withIndex<T>(files: Files, use: (git: Git) => Promise<T>): Promise<T> {
    const index = join(this.folder, `index-${randomHex(4)}`);
    const git = this.git.with({ GIT_INDEX_FILE: index });
    const records = [...files.keys()].sort().flatMap((path) => {
      const entry = files.get(path);
      return entry ? [`${entry.mode} ${entry.id}\t${path}`] : [];
    });
    try {
      if (records.length > 0) {
        await git.run(["update-index", "-z", "--index-info"], nulSeparated(records));
      }
      return await use(git);
    } finally {
      remove(index);
    }
  }

  /** Stores bytes as a loose object, which spares a process for each. Returns its id. */
  add(bytes: Uint8Array, type = "blob"): string {
    const object = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
    const id = createHash(this.repository.objectFormat).update(object).digest("hex");
    const folder = join(this.folder, "objects", id.slice(0, 2));
    makePrivateFolder(folder);
    writeAtomically(join(folder, id.slice(2)), deflateSync(object, { level: 1 }));
    return id;
  }

  /** Copies blobs from another git directory into one pack, and returns the pack's name. */
  async fetch(source: Git, ids: string[]): Promise<string | undefined> {
    if (ids.length === 0 || this.isForIdsOnly) return undefined;
    const lines = `${[...new Set(ids)].join("\n")}\n`;
    const objects = join(this.folder, "objects");
    // A store from 0.1.0 may have none.
    makePrivateFolder(join(objects, "pack"));
    const pack = ["pack-objects", "--quiet", "--window=0", join(objects, "pack", "pack")];
    // git drafts a pack among its objects, and cannot move it from there to another file system.
    return await source.writingTo(objects).line(pack, lines);
  }

  /** Frees the space of every blob but these. */
  async prune(ids: string[]): Promise<void> {
    const pack = await this.fetch(this.git, ids);
    const objects = join(this.folder, "objects");
    for (const name of namesIn(objects)) if (name.length === 2) remove(join(objects, name));
    for (const name of namesIn(join(objects, "pack"))) {
      if (!pack || !name.includes(pack)) remove(join(objects, "pack", name));
    }
  }
}

/** The bytes of blobs, in order. An id that is missing is an error. */
export async function readBlobs(git: Git, ids: string[]): Promise<Buffer[]> {
  if (ids.length === 0) return [];
  const output = await git.run(["cat-file", "--batch"], `${ids.join("\n")}\n`);
  let at = 0;
  return ids.map((id) => {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2]);
    if (Number.isNaN(size)) throw new Error(`the saved content ${id} is missing`);
    at = start + size + 1;
    return output.subarray(start, start + size);
  });
}
