/** Plans the merge of a chain of snapshots into the project, file by file. It writes nothing. */
import { type Entry, type Files, isRegular, isSame, MODE } from "../snapshot/entry.ts";
import { FileMerger, isSamePlaced, type Placed } from "./merge-file.ts";
import { liesBetween } from "../snapshot/compare.ts";
import type { GitPath } from "../git/paths.ts";
import type { ProjectFiles } from "./project-files.ts";
import { findRenames, groupByFile, placedAt, type Track, trackOf } from "./renames.ts";

const MERGES_AT_ONCE = 8;

/** What the last `apply` left in the project. */
export interface Applied {
  /** The position of its snapshot in the chain. */
  snapshot: number;
  written: Files;
  /** Files whose conflict no marker could show, so that they lack that snapshot. */
  unmarked: Set<GitPath>;
  /** Whether lines that conflict with that snapshot count as the user's later edits to it. */
  isTrusted: boolean;
}

export interface Merging {
  /** Names the incoming side in conflict markers. */
  label: string;
  applied?: Applied;
  /** Merges path by path, without following renames. */
  isLiteral?: boolean;
}

interface Subject extends Track {
  /** The file in the project. */
  current: Placed;
}

/** For one file: the latest of its versions that the project has, and the last of all. */
export interface Step {
  base: Placed;
  current: Placed;
  goal: Placed;
}

export interface Conflict {
  path: GitPath;
  isMarked: boolean;
}

export class Merge {
  readonly #merger: FileMerger;

  constructor(
    private readonly project: ProjectFiles,
    private readonly chain: Files[],
    private readonly how: Merging,
  ) {
    this.#merger = new FileMerger(project.store, how.label);
  }

  /** What the project still lacks. */
  async steps(): Promise<Step[]> {
    const subjects = await this.#subjects();
    const { snapshot = 0, isTrusted = false } = this.how.applied ?? {};
    let bases = await inBatches(subjects, (each) => this.#latestHeld(each, isTrusted));
    // Where a part of the work was reverted, the rest may have been too.
    if (isTrusted && bases.some((base) => base < snapshot) && !this.how.applied?.unmarked.size) {
      bases = await inBatches(subjects, (each) => this.#latestHeld(each, false));
    }
    return subjects.map(({ versions, current }, at) => ({
      base: versions[bases[at] ?? 0] ?? null,
      current,
      goal: versions.at(-1) ?? null,
    })).filter(({ base, goal }) => !isSamePlaced(base, goal));
  }

  /** Adds the merged files to the project's planned ones. */
  async plan(): Promise<Conflict[]> {
    const { planned } = this.project;
    const conflicts = await inBatches(await this.steps(), async ({ base, current, goal }) => {
      const { result, conflict } = await this.#merger.merge(base, current, goal);
      if (current) planned.set(current.path, null);
      if (result) {
        const { path, mode, id } = result;
        planned.set(path, { mode, id, permissions: permissionsFor(result, current) });
      }
      return conflict && result ? [{ path: result.path, isMarked: conflict === "marked" }] : [];
    });
    return conflicts.flat();
  }

  async #subjects(): Promise<Subject[]> {
    const { project, chain } = this;
    const paths = [...new Set(chain.flatMap((files) => [...files.keys()]))];
    const [groups] = await Promise.all([
      this.how.isLiteral ? paths.map((path) => [path]) : groupByFile(project.store, chain),
      project.read(paths),
    ]);
    const subjects = groups
      .flatMap((group) =>
        placedAt(project.planned, group).length > 1 ? group.map((path) => [path]) : [group]
      )
      .map((group) => ({
        ...trackOf(chain, group),
        current: placedAt(project.planned, group)[0] ?? null,
      }));
    if (!this.how.isLiteral) await this.#followMoves(subjects, new Set(paths));
    return subjects;
  }

  /** Finds the files that the user has moved. */
  async #followMoves(subjects: Subject[], taken: Set<GitPath>): Promise<void> {
    const { project } = this;
    const missing = subjects.flatMap((subject) => {
      const last = subject.versions[this.how.applied?.snapshot ?? 0];
      return !subject.current && last ? [{ subject, last }] : [];
    });
    if (missing.length === 0) return;
    const moves = await findRenames(
      project.store,
      new Map(missing.map(({ last }) => [last.path, last])),
      new Map([...await project.newFiles()].filter(([path]) => !taken.has(path))),
    );
    await project.read([...moves.values()]);
    for (const { subject, last } of missing) {
      const path = moves.get(last.path);
      if (path) subject.current = placedAt(project.planned, [path])[0] ?? null;
    }
  }

  /** The position of the latest version whose changes the project's file has. */
  async #latestHeld(subject: Subject, isTrusted: boolean): Promise<number> {
    const { versions, current, paths } = subject;
    const { snapshot = 0, written, unmarked } = this.how.applied ?? {};
    const wasApplied = !paths.some((path) => unmarked?.has(path));
    const isAsWritten = current !== null && isSame(written?.get(current.path), current);
    for (let at = versions.length - 1; at > 0; at--) {
      const isOnRecord = at === snapshot && wasApplied;
      if (isOnRecord && isAsWritten) return at;
      const mayRepeat = isOnRecord || !this.how.applied;
      if (await this.#holds(subject, at, isOnRecord && isTrusted, mayRepeat)) return at;
    }
    return 0;
  }

  /**
   * A version is held if merging it, from any earlier one, would change nothing. Among equal lines
   * a merge can make a change a second time, which `mayRepeat` guards against.
   */
  async #holds(
    { versions, current }: Subject,
    at: number,
    isLenient: boolean,
    mayRepeat: boolean,
  ): Promise<boolean> {
    const version = versions[at] ?? null;
    for (const earlier of versions.slice(0, at)) {
      const { result, conflict } = await this.#merger.merge(earlier, current, version, isLenient);
      if (conflict && !isLenient) return false;
      if (isSamePlaced(result, current)) continue;
      const isContentOnly = result?.path === current?.path && result?.mode === current?.mode;
      const isRepeat = mayRepeat && isContentOnly &&
        await liesBetween(this.project.store, earlier, version, current);
      if (!isRepeat) return false;
    }
    return true;
  }
}

/** A file keeps its permissions, but for the run bit. A new one has the default, or its old ones. */
function permissionsFor(result: Entry, current: Placed): number | undefined {
  if (!isRegular(current) || current.permissions === undefined) return result.permissions;
  const { permissions, mode } = current;
  if (mode === result.mode) return permissions;
  const readers = permissions & 0o444;
  return result.permissions ??
    (result.mode === MODE.executable ? permissions | 0o100 | readers >> 2 : permissions & ~0o111);
}

async function inBatches<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += MERGES_AT_ONCE) {
    results.push(...await Promise.all(items.slice(at, at + MERGES_AT_ONCE).map(work)));
  }
  return results;
}
