/**
 * Files' exact bytes, as blobs in a git directory of our own. No line ending is converted and no
 * filter runs. git does the reading and writing, in bulk and whatever the names.
 */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { makePrivateFolder, remove, writeAtomically } from "../../system/files.ts";
import { type Environment, randomHex } from "../../system/platform.ts";
import { type Entry, type Files, isKept, type Version } from "./entry.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, nulSeparated } from "../git/paths.ts";
import { createGitDirectory, inTemporaryFolder, privateGit } from "../git/private-git.ts";
import { type Repository } from "../git/repository.ts";

const RAW_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff\n";

export class Store {
  constructor(
    readonly folder: string,
    readonly repository: Repository,
    readonly env: Environment,
  ) {}

  get git(): Git {
    return privateGit(this.env, this.folder, this.folder, this.repository)
      .with({}, ["core.autocrlf=false", "core.ignorecase=false"]);
  }

  get objects(): string {
    return join(this.folder, "objects");
  }

  create(lenders: string[] = []): this {
    createGitDirectory(this.folder, this.repository.objectFormat, lenders);
    fs.writeFileSync(join(this.folder, "info", "attributes"), RAW_ATTRIBUTES);
    return this;
  }

  /** A store that has all of this one's blobs, and forgets those that it gains. */
  withScratch<T>(use: (scratch: Store) => Promise<T>): Promise<T> {
    return inTemporaryFolder((folder) =>
      use(new Store(folder, this.repository, this.env).create([this.objects]))
    );
  }

  /** Stores the files and links that exist at these paths. */
  async keep(root: string, paths: GitPath[]): Promise<Map<GitPath, Entry>> {
    if (paths.length === 0) return new Map();
    const listed = await this.withIndex(new Map(), async (git) => {
      const add = ["update-index", "-z", "--add", "--remove", "--stdin"];
      await git.on(root).run(add, nulSeparated(paths.toSorted()));
      return await git.list(["ls-files", "-z", "--stage"]);
    });
    return entriesOf(listed, 1);
  }

  /** Writes the files below a folder. Whatever is in their way is an error, unless `force`. */
  async checkOut(files: Files, folder: string, force = false): Promise<void> {
    if (files.size === 0) return;
    const args = ["checkout-index", "--all", ...force ? ["--force"] : []];
    await this.withIndex(files, (git) => git.on(folder).run(args));
  }

  /** An index for one use: a git that is killed leaves a lock beside it. */
  async withIndex<T>(files: Files, use: (git: Git) => Promise<T>, tree?: string): Promise<T> {
    const index = join(this.folder, `index-${randomHex(4)}`);
    const git = this.git.with({ GIT_INDEX_FILE: index });
    try {
      if (tree) await git.run(["read-tree", tree]);
      await this.setEntries(git, files);
      return await use(git);
    } finally {
      remove(index);
    }
  }

  /** Stores bytes as a loose object, which spares a process for each. Returns its id. */
  add(bytes: Uint8Array, type = "blob"): string {
    const object = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
    const id = this.hashOf(object);
    const folder = join(this.objects, id.slice(0, 2));
    if (fs.existsSync(join(folder, id.slice(2)))) return id;
    makePrivateFolder(folder);
    // Loaded here, since that takes 16 ms and most commands never need it.
    const { deflateSync } = process.getBuiltinModule("node:zlib");
    writeAtomically(join(folder, id.slice(2)), deflateSync(object, { level: 1 }));
    return id;
  }

  /** Copies blobs from another git directory. */
  async import(source: Git, versions: Version[]): Promise<void> {
    const ids = new Set(versions.flatMap((each) => each && isKept(each) ? each.id : []));
    for (const blob of await readBlobs(source, [...ids])) this.add(blob);
  }

  /** Puts entries into the index of `git`, and takes out those that are `null`. */
  async setEntries(git: Git, files: Files): Promise<void> {
    if (files.size === 0) return;
    const none = `0 ${this.hashOf("").replace(/./g, "0")}`;
    const records = [...files.keys()].sort().map((path) => {
      const entry = files.get(path);
      return `${entry ? `${entry.mode} ${entry.id}` : none}\t${path}`;
    });
    await git.run(["update-index", "-z", "--index-info"], nulSeparated(records));
  }

  /** The snapshot that results from laying these files over another. */
  treeWith(tree: string, files: Files): Promise<string> {
    if (files.size === 0) return Promise.resolve(tree);
    return this.withIndex(files, (git) => git.line(["write-tree", "--missing-ok"]), tree);
  }

  /** Every file of a snapshot. */
  async filesOf(tree: string): Promise<Map<GitPath, Entry>> {
    return entriesOf(await this.git.list(["ls-tree", "-r", "-z", tree]), 2);
  }

  hashOf(content: string | Uint8Array): string {
    return createHash(this.repository.objectFormat).update(content).digest("hex");
  }
}

/** Reads a listing whose records begin with the mode, and have the id in the field `idAt`. */
export function entriesOf(records: string[], idAt: number): Map<GitPath, Entry> {
  return new Map(records.map((record) => {
    const tab = record.indexOf("\t");
    const fields = record.slice(0, tab).split(" ");
    return [record.slice(tab + 1), { mode: fields[0] ?? "", id: fields[idAt] ?? "" }];
  }));
}

/** The bytes of objects, in order. An id that is missing is an error. */
export async function readBlobs(git: Git, ids: string[]): Promise<Buffer[]> {
  if (ids.length === 0) return [];
  const output = await git.run(
    ["cat-file", "--batch"],
    Buffer.from(`${ids.join("\n")}\n`, "latin1"),
  );
  let at = 0;
  return ids.map((id) => {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2]);
    if (Number.isNaN(size)) throw new Error(`the saved content ${id} is missing`);
    at = start + size + 1;
    return output.subarray(start, start + size);
  });
}
