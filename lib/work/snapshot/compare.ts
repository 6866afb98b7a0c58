/** Has git compare two sets of files: as a patch, as counts of lines, and for renames. */
import { Buffer } from "node:buffer";
import type { Change, Files, Version } from "./entry.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, toText } from "../git/paths.ts";
import type { Store } from "./store.ts";

export const TREE = "40000";

const DIFF = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"];
const PATCH = [...DIFF, "--patch", "--binary"];

export interface FileStat {
  path: string;
  renamedFrom: string | null;
  /** Both are `null` for a binary file. */
  linesAdded: number | null;
  linesRemoved: number | null;
}

export function totalLines(stats: FileStat[]): { linesAdded: number; linesRemoved: number } {
  const sum = (key: "linesAdded" | "linesRemoved"): number =>
    stats.reduce((total, stat) => total + (stat[key] ?? 0), 0);
  return { linesAdded: sum("linesAdded"), linesRemoved: sum("linesRemoved") };
}

export class Comparison {
  readonly #operands: string[];

  /** `pathspecs` narrow it, as they do for `git diff`. */
  constructor(
    private readonly store: Store,
    before: Files,
    after: Files,
    pathspecs: string[] = [],
  ) {
    this.#operands = [writeTree(store, before), writeTree(store, after), "--", ...pathspecs];
  }

  patch(): Promise<Buffer> {
    return this.store.git.run([...PATCH, ...this.#operands]);
  }

  /** For a reader: a binary file is only named. `undefined` past the limit. */
  async text(limitBytes: number): Promise<string | undefined> {
    const args = [...DIFF, "--patch", ...this.#operands];
    return (await this.store.git.readUpTo(args, limitBytes))?.toString();
  }

  /** The changed lines alone, whatever their line endings, in Latin-1. */
  async changedLines(): Promise<string> {
    const bare = ["--no-renames", "--unified=0", "--ignore-cr-at-eol"];
    return (await this.store.git.run([...DIFF, ...bare, ...this.#operands])).toString("latin1");
  }

  async writePatch(file: string): Promise<void> {
    await this.store.git.run([...PATCH, `--output=${file}`, ...this.#operands]);
  }

  async stat(): Promise<FileStat[]> {
    const output = await this.store.git.run([...DIFF, "-z", "--numstat", ...this.#operands]);
    const records = output.toString("latin1").matchAll(
      /([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0/gy,
    );
    const count = (text?: string): number | null => text === "-" ? null : Number(text);
    return Array.from(records, ([, added, removed, source, path = ""]) => ({
      path: toText(path),
      renamedFrom: source === undefined ? null : toText(source),
      linesAdded: count(added),
      linesRemoved: count(removed),
    }));
  }

  /** The new path for each old one. */
  async renames(): Promise<Map<GitPath, GitPath>> {
    const only = ["-z", "--name-status", "--diff-filter=R", "--no-rename-empty"];
    const output = await this.store.git.run([...DIFF, ...only, ...this.#operands]);
    const records = output.toString("latin1").matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g);
    return new Map(Array.from(records, ([, from = "", to = ""]) => [from, to]));
  }
}

/** From one tree or commit to another. */
export async function treeChanges(git: Git, before: string, after: string): Promise<Change[]> {
  if (before === after) return [];
  return rawChanges(await git.run(["diff-tree", "-r", "-z", "--raw", before, after]));
}

/** Reads what git's comparisons print with `-z --raw`. */
export function rawChanges(output: Buffer): Change[] {
  const version = (mode = "", id = ""): Version => Number(mode) === 0 ? null : { mode, id };
  return Array.from(
    output.toString("latin1").matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g),
    ([, oldMode, newMode, oldId, newId, path = ""]) => ({
      path,
      from: version(oldMode, oldId),
      to: version(newMode, newId),
    }),
  );
}

/** git's own commands for this need an index, and three processes for each comparison. */
export function writeTree(store: Store, files: Files): string {
  const records = new Map<string, [mode: string, id: string]>();
  const folders = new Map<string, Files>();
  for (const [path, entry] of files) {
    if (!entry) continue;
    const end = path.indexOf("/") + 1;
    const folder = path.slice(0, end);
    if (end === 0) records.set(entry.mode === TREE ? `${path}/` : path, [entry.mode, entry.id]);
    else folders.set(folder, (folders.get(folder) ?? new Map()).set(path.slice(end), entry));
  }
  for (const [name, inner] of folders) records.set(name, [TREE, writeTree(store, inner)]);
  // A folder sorts as if its name ended in a slash.
  const sorted = [...records].sort(([one], [other]) => one < other ? -1 : 1);
  const bytes = sorted.flatMap(([name, [mode, id]]) => [
    Buffer.from(`${mode} ${name.replace("/", "")}\0`, "latin1"),
    Buffer.from(id, "hex"),
  ]);
  return store.add(Buffer.concat(bytes), "tree");
}
