/** Byte-exact snapshots of a worktree, as git trees in a store of our own. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { remove } from "../system/files.ts";
import { randomHex } from "../system/platform.ts";
import type { Git } from "./git.ts";
import { createGitDirectory, privateGit, UNTRACKED } from "./private-git.ts";
import type { Repository } from "./repository.ts";

const ADD = ["update-index", "-z", "--add", "--replace", "--stdin"];

function pathList(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

export class Snapshots {
  readonly #git: Git;
  /** For work on snapshots alone, which must outlast the worktree's files. */
  readonly #storeGit: Git;

  constructor(private readonly store: string, tree: string, private readonly source: Repository) {
    this.#git = this.gitFor(tree);
    this.#storeGit = this.gitFor(store);
  }

  /** The store's git, with its raw treatment of files, on another folder. */
  gitFor(workTree: string): Git {
    return privateGit(this.store, workTree, [...this.source.settings, "core.autocrlf=false"]);
  }

  /** Creates the store. Files named here stay tracked even where an ignore rule covers them. */
  async takeFirst(paths: string[]): Promise<string> {
    createGitDirectory(this.store, this.source);
    const raw = "* -text -eol -filter -ident -working-tree-encoding !diff\n";
    fs.writeFileSync(join(this.store, "info", "attributes"), raw);
    await this.#git.run(ADD, pathList(paths));
    return await this.#git.line(["write-tree"]);
  }

  /** `forced` are ignored files that count all the same. */
  take(forced: string[]): Promise<string> {
    return this.#withScratchIndex(async (git, scratch) => {
      const index = join(this.store, "index");
      if (fs.existsSync(index)) {
        const { mtime } = fs.statSync(index);
        fs.copyFileSync(index, scratch);
        fs.utimesSync(scratch, mtime, mtime);
      }
      await git.run(["add", "--update"]);
      const added = pathList(await this.#untracked(git));
      await git.run(
        ADD,
        Buffer.concat([Buffer.from(added, "latin1"), Buffer.from(pathList(forced))]),
      );
      const tree = await git.line(["write-tree"]);
      fs.renameSync(scratch, index);
      return tree;
    });
  }

  /** `git add` would store a repository that the child made as a bare pointer, losing its files. */
  async #untracked(git: Git): Promise<string[]> {
    const lists = await Promise.all((await git.list(UNTRACKED, "latin1")).map(async (path) => {
      if (!path.endsWith("/")) return [path];
      const folder = join(git.cwd, Buffer.from(path, "latin1").toString());
      const inner = git.with(
        { GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(this.store, "none") },
        folder,
      );
      return (await this.#untracked(inner)).map((file) => path + file);
    }));
    return lists.flat();
  }

  changedPaths(from: string, to: string): Promise<string[]> {
    return this.#storeGit.list(["diff-tree", "-r", "-z", "--name-only", from, to]);
  }

  async writePatch(from: string, to: string, file: string): Promise<void> {
    const format = ["--patch", "--binary", "--find-renames", "--no-ext-diff", "--no-textconv"];
    await this.#storeGit.run(["diff-tree", "-r", ...format, `--output=${file}`, from, to]);
  }

  /** `base`, with every file that differs between `from` and `to` as it is in `to`. */
  overlay(base: string, from: string, to: string): Promise<string> {
    return this.#withScratchIndex(async (git) => {
      const fields = await git.list(["diff-tree", "-r", "-z", "--raw", from, to], "latin1");
      let entries = "";
      for (let at = 0; at < fields.length; at += 2) {
        const [, mode, , object] = fields[at]?.split(" ") ?? [];
        entries += `${mode} ${object}\t${fields[at + 1]}\0`;
      }
      await git.run(["read-tree", base]);
      await git.run(["update-index", "-z", "--index-info"], Buffer.from(entries, "latin1"));
      return await git.line(["write-tree"]);
    });
  }

  /** A git that is killed leaves a lock beside its index, which must not be the lasting one. */
  async #withScratchIndex(work: (git: Git, index: string) => Promise<string>): Promise<string> {
    const index = join(this.store, `index-${randomHex(4)}`);
    try {
      return await work(this.#git.with({ GIT_INDEX_FILE: index }), index);
    } finally {
      remove(index);
    }
  }
}
