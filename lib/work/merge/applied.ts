/** The record of what was written to the project, and the test of whether the project still has it. */
import * as z from "zod/mini";
import type { GitPath } from "../git/paths.ts";
import { type Change, changeSchema, filesSchema, sideOf } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";
import { type Fate, fatesOf, type Trace } from "./hunks.ts";
import { isSamePlaced, type Placed } from "./merge-file.ts";
import { placedAt, type Track } from "./renames.ts";

/** One `apply`, or one turn or check of a run in place. */
export const applicationSchema = z.object({
  at: z.number(),
  /** The position in the work's chain of the version that it brought. */
  version: z.number(),
  /** The project's commit and branch at that time. */
  head: z.nullable(z.string()),
  branch: z.nullable(z.string()),
  /** How often HEAD had already moved in that second. */
  earlierMoves: z.optional(z.number()),
  /** The files as it found them, and as it left them. */
  changes: z.array(changeSchema),
  /** For each file that it left with conflict markers, the same with the work's side chosen. */
  intended: filesSchema,
  /** Files that lack that version: no marker could show their conflict, or `undo` named them. */
  lacking: z.array(z.string()),
});
export type Application = z.infer<typeof applicationSchema>;

/** A file of the work, with its counterpart in the project. */
export interface Subject extends Track {
  current: Placed;
}

export interface AppliedRecord {
  applications: Application[];
  /** Whether what stands in place of the work in these files came from editing it. */
  areEditsTo(application: Application, files: Subject[]): Promise<boolean>;
  /** What other runs have written to the project since that time. */
  writtenSince(at: number): Change[];
  /** The same for the runs that began with this work. */
  builtOnSince(at: number): Change[];
}

export interface Held {
  /** The position of the latest version that the project has. */
  version: number;
  /** The user has since rewritten some of that version's own lines. */
  isEdited: boolean;
  /** The project had a later version, of which some has been reverted. */
  isReverted?: boolean;
}

/**
 * For each file, the latest version that was written to the project and of which no part has been
 * reverted. A version that was never written counts only if the file is identical to it.
 */
export async function heldVersions(
  store: Store,
  subjects: Subject[],
  record: AppliedRecord,
): Promise<Held[]> {
  const held = await heldAsTheyAre(store, subjects, record);
  const last = record.applications.at(-1);
  const isComplete = (each: Held[]): boolean =>
    each.every(({ version }) => version >= (last?.version ?? 0));
  if (!last || isComplete(held)) return held;
  // A run that built on the work may have taken a part out. That counts if it explains all that is missing.
  const later = record.builtOnSince(last.at);
  const [found, written] = [sideOf(later.toReversed(), "from"), sideOf(later, "to")];
  const asFound = subjects.map((subject) => {
    const [left = null] = placedAt(written, subject.paths);
    const isTheirs = subject.paths.some((path) => written.has(path)) &&
      isSamePlaced(left, subject.current);
    return isTheirs ? { ...subject, current: placedAt(found, subject.paths)[0] ?? null } : subject;
  });
  const explained = later.length > 0 ? await heldAsTheyAre(store, asFound, record) : held;
  return isComplete(explained) ? explained : held;
}

async function heldAsTheyAre(
  store: Store,
  subjects: Subject[],
  record: AppliedRecord,
): Promise<Held[]> {
  const held = new Map<Subject, Held>();
  for (const subject of subjects) {
    const { versions, current } = subject;
    const isWork = !isSamePlaced(versions[0] ?? null, versions.at(-1) ?? null);
    // That a file is missing does not show that a version without it was applied by hand.
    const version = versions.findLastIndex((each, at) =>
      isSamePlaced(each, current) && (at === 0 || at === versions.length - 1 || (each && isWork))
    );
    if (version >= 0) held.set(subject, { version, isEdited: false });
  }
  const identical = new Map(held);
  const { applications } = record;
  for (const [at, application] of [...applications.entries()].reverse()) {
    const { version } = application;
    const lacking = new Set(application.lacking);
    const brought = subjects.filter(({ paths }) => !paths.some((path) => lacking.has(path)));
    const open = brought.filter((subject) => !held.has(subject));
    if (open.length === 0) continue;
    const writeOf = lastWrites(applications.slice(0, at + 1));
    const fateAs = (each: Subject[], now: (subject: Subject) => Placed): Promise<Fate[]> =>
      worstFates(store, each.map((subject) => tracesOf(subject, version, writeOf, now(subject))));
    const fates = await fateAs(open, ({ current }) => current);

    const edited = open.filter((_, index) => fates[index] === "edited");
    const isPartlyReverted = fates.includes("reverted") ||
      brought.some((subject) => (identical.get(subject)?.version ?? version) < version);
    // Rewritten lines pass for edits to the work only while nothing says that it was taken out.
    const trustsEdits = edited.length > 0 && !isPartlyReverted &&
      await record.areEditsTo(application, edited) &&
      !(await fateAs(edited, foundByOthers(record, application))).includes("reverted");
    for (const [index, subject] of open.entries()) {
      const isEdited = fates[index] === "edited";
      if (isEdited ? trustsEdits : fates[index] === "intact") {
        held.set(subject, { version, isEdited });
      }
    }
  }
  const last = applications.at(-1);
  const neverGot = new Set(last?.lacking);
  return subjects.map((subject) => {
    const found = held.get(subject) ?? { version: 0, isEdited: false };
    const { versions, paths } = subject;
    const isReverted = last && found.version < last.version && !paths.some((path) =>
      neverGot.has(path)
    ) &&
      !isSamePlaced(versions[found.version] ?? null, versions[last.version] ?? null);
    return { ...found, isReverted };
  });
}

type Write = Omit<Trace, "now">;

/** Finds the last write to a file among these. */
function lastWrites(applications: Application[]): (paths: GitPath[]) => Write | undefined {
  const sides = applications.map(({ changes, intended }) => ({
    found: sideOf(changes, "from"),
    written: new Map([...sideOf(changes, "to"), ...intended]),
  }));
  return (paths) => {
    const last = sides.findLast(({ found }) => paths.some((path) => found.has(path)));
    return last && {
      before: placedAt(last.found, paths)[0] ?? null,
      after: placedAt(last.written, paths)[0] ?? null,
    };
  };
}

/** The work's own change to a file, and the change that bringing it made in the project. */
function tracesOf(
  { versions, paths, current }: Subject,
  version: number,
  writeOf: (paths: GitPath[]) => Write | undefined,
  now: Placed,
): Trace[] {
  const write = writeOf(current ? [...paths, current.path] : paths);
  const own = { before: versions[0] ?? null, after: versions[version] ?? null, now };
  if (!write) return [own];
  return isSamePlaced(write.after, now) ? [] : [own, { ...write, now }];
}

/** Each file as the next run to write it found it. */
function foundByOthers(record: AppliedRecord, { at }: Application): (subject: Subject) => Placed {
  const found = sideOf(record.writtenSince(at).toReversed(), "from");
  return ({ paths, current }) =>
    paths.some((path) => found.has(path)) ? placedAt(found, paths)[0] ?? null : current;
}

async function worstFates(store: Store, groups: Trace[][]): Promise<Fate[]> {
  const fates = await fatesOf(store, groups.flat());
  let next = 0;
  return groups.map(({ length }) => {
    const own = fates.slice(next, next += length).flat();
    return own.includes("reverted") ? "reverted" : own.includes("edited") ? "edited" : "intact";
  });
}
