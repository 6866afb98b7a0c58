/** The three-way merge of one file: its path, its mode and its content. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { remove } from "../../system/files.ts";
import { randomHex } from "../../system/platform.ts";
import { type Entry, isRegular, isSame, type Version } from "../snapshot/entry.ts";
import type { GitPath } from "../git/paths.ts";
import { readBlobs, type Store } from "../snapshot/store.ts";

/** A version with its path, since either side may have moved the file. `null` is no file. */
export type Placed = (Entry & { path: GitPath }) | null;

export interface Merged {
  /** After a conflict, the best that can be written: with markers, or the side that has a file. */
  result: Placed;
  /** `unmarked`: the result lacks a part of their change, as no marker can show it. */
  conflict: "marked" | "unmarked" | null;
}

/** Merged content; `undefined` for binary files. */
type Text = { id: string; isClean: boolean } | undefined;

/** How far git looks for the NUL that makes a file binary. */
const BINARY_PROBE = 8000;
const MOST_CONFLICTS = 127;

export function isSamePlaced(one: Placed, other: Placed): boolean {
  return isSame(one, other) && one?.path === other?.path;
}

export function placed(path: GitPath, version: Version): Placed {
  return version && { ...version, path };
}

export function unplaced(file: Placed): Version {
  return file && { mode: file.mode, id: file.id, permissions: file.permissions };
}

/** The value of the side that changed it; `undefined` if they changed it differently. */
function pick<T>(base: T | undefined, ours: T, theirs: T): T | undefined {
  if (ours === theirs || base === theirs) return ours;
  return base === ours ? theirs : undefined;
}

export class FileMerger {
  readonly #texts = new Map<string, Promise<Text>>();

  /** `label` names their side in conflict markers. */
  constructor(private readonly store: Store, private readonly label: string) {}

  /** With `favoursTheirs`, their side of conflicting lines is taken, and no marker is written. */
  async merge(base: Placed, ours: Placed, theirs: Placed, favoursTheirs = false): Promise<Merged> {
    if (isSamePlaced(base, theirs) || isSamePlaced(ours, theirs)) {
      return { result: ours, conflict: null };
    }
    if (isSamePlaced(base, ours)) return { result: theirs, conflict: null };
    if (!ours) return { result: theirs, conflict: "marked" };
    if (!theirs) {
      const isUnedited = base?.path === ours.path && await this.#hasSameLines(base, ours);
      return isUnedited ? { result: null, conflict: null } : { result: ours, conflict: "unmarked" };
    }

    const path = pick(base?.path, ours.path, theirs.path);
    const mode = pick(base?.mode, ours.mode, theirs.mode);
    const picked = pick(base?.id, ours.id, theirs.id);
    const changesKind = isRegular(ours) !== isRegular(theirs);
    const content = picked === undefined
      ? isRegular(ours) && !changesKind && await this.#mergeText(base, ours, theirs, favoursTheirs)
      : { id: picked, isClean: true };
    if (!content || (changesKind && !isSame(base, ours) && !isSame(base, theirs))) {
      return { result: ours, conflict: "unmarked" };
    }
    const { permissions } = mode === ours.mode ? ours : theirs;
    return {
      result: { path: path ?? ours.path, mode: mode ?? ours.mode, id: content.id, permissions },
      conflict: path && mode && content.isClean ? null : "marked",
    };
  }

  /** Whether two text files differ in nothing but their line endings. */
  async #hasSameLines(one: Entry, other: Entry): Promise<boolean> {
    const ids = [one.id, other.id];
    if (one.mode !== other.mode || !isRegular(one)) return false;
    const [first, second] = (await readBlobs(this.store.git, ids))
      .map((blob) => blob.toString("latin1").replaceAll("\r\n", "\n"));
    return first === second && !first?.includes("\0");
  }

  #mergeText(base: Placed, ours: Entry, theirs: Entry, favoursTheirs: boolean): Promise<Text> {
    const ids = [ours.id, base?.id ?? this.store.add(Buffer.of()), theirs.id];
    const key = `${ids} ${favoursTheirs}`;
    const merging = this.#texts.get(key) ?? this.#runMergeFile(ids, favoursTheirs);
    this.#texts.set(key, merging);
    return merging;
  }

  async #runMergeFile(ids: string[], favoursTheirs: boolean): Promise<Text> {
    const { store } = this;
    const blobs = await readBlobs(store.git, ids);
    if (blobs.some((blob) => blob.subarray(0, BINARY_PROBE).includes(0))) return undefined;
    const { inputs, restore } = withSameLineEndings(blobs);
    const files = inputs.map((bytes) => {
      const file = join(store.folder, `merge-${randomHex(6)}`);
      fs.writeFileSync(file, bytes);
      return file;
    });
    const labels = ["project", "base", this.label].flatMap((label) => ["-L", label]);
    const args = [
      "merge-file",
      "--stdout",
      ...labels,
      ...favoursTheirs ? ["--theirs"] : [],
      ...files,
    ];
    const { code, stdout } = await store.git.finish(args, undefined, MOST_CONFLICTS);
    files.forEach(remove);
    return { id: store.add(restore(stdout)), isClean: code === 0 };
  }
}

/**
 * A checkout or an editor can change every line ending of a file. That merges as one change, where
 * line by line it would conflict with any edit. `blobs` are ours, the base and theirs.
 */
function withSameLineEndings(blobs: Buffer[]): { inputs: Buffer[]; restore(text: Buffer): Buffer } {
  const endings = blobs.map((blob) => {
    const text = blob.toString("latin1");
    if (!text.includes("\r\n")) return "\n";
    return /(?<!\r)\n/.test(text) ? undefined : "\r\n";
  });
  const [ours, base, theirs] = endings;
  const ending = pick(base, ours, theirs);
  if (!ending || endings.includes(undefined) || new Set(endings).size === 1) {
    return { inputs: blobs, restore: (text) => text };
  }
  const convert = (text: Buffer, to: string): Buffer =>
    Buffer.from(text.toString("latin1").replace(/\r?\n/g, to), "latin1");
  return {
    inputs: blobs.map((blob) => convert(blob, "\n")),
    restore: (text) => convert(text, ending),
  };
}
