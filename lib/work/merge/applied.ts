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
  /** Whether the project has gone on from there, and not moved to another line of history. */
  isOnSameLine(application: Application): Promise<boolean>;
  /** What other runs have written to the project since that time. */
  writtenSince(at: number): Change[];
}

export interface Held {
  /** The position of the latest version that the project has. */
  version: number;
  /** The user has since rewritten some of that version's own lines. */
  isEdited: boolean;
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
  const held = new Map<Subject, Held>();
  for (const subject of subjects) {
    const version = subject.versions.findLastIndex((each) => isSamePlaced(each, subject.current));
    if (version >= 0) held.set(subject, { version, isEdited: false });
  }
  const identical = new Map(held);
  const { applications } = record;
  for (const [at, application] of [...applications.entries()].reverse()) {
    const { version, lacking } = application;
    const brought = subjects.filter(({ paths }) => !paths.some((path) => lacking.includes(path)));
    const open = brought.filter((subject) => !held.has(subject));
    const writeOf = lastWrites(applications.slice(0, at + 1));
    const fateAs = (each: Subject[], now: (subject: Subject) => Placed): Promise<Fate[]> =>
      worstFates(store, each.map((subject) => tracesOf(subject, version, writeOf, now(subject))));
    const fates = await fateAs(open, ({ current }) => current);

    const edited = open.filter((_, index) => fates[index] === "edited");
    const isPartlyReverted = fates.includes("reverted") ||
      brought.some((subject) => (identical.get(subject)?.version ?? version) < version);
    // Rewritten lines pass for edits to the work only while nothing says that it was taken out.
    const trustsEdits = edited.length > 0 && !isPartlyReverted &&
      await record.isOnSameLine(application) &&
      !(await fateAs(edited, foundByOthers(record, application))).includes("reverted");
    for (const [index, subject] of open.entries()) {
      const isEdited = fates[index] === "edited";
      if (isEdited ? trustsEdits : fates[index] === "intact") {
        held.set(subject, { version, isEdited });
      }
    }
  }
  return subjects.map((subject) => held.get(subject) ?? { version: 0, isEdited: false });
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
