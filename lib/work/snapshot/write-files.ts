/**
 * Changes files in a folder. All are first written beside it, so a full disk changes nothing, and
 * each then takes its place in one rename, so none is ever half written.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { hasCode, messageOf, orUndefined } from "../../errors.ts";
import {
  linkStatus,
  makePrivateFolder,
  namesIn,
  remove,
  renamePatiently,
  replaceFile,
} from "../../system/files.ts";
import { randomHex } from "../../system/platform.ts";
import { Disk, stampOf } from "./disk.ts";
import { type Change, isRegular, reversed, sideOf } from "./entry.ts";
import {
  foldersAbove,
  type GitPath,
  isReachable,
  nulSeparated,
  onDisk,
  toText,
} from "../git/paths.ts";
import { STAGING_PREFIX } from "../git/private-git.ts";
import type { Store } from "./store.ts";

/** A failure after which the files could not be put back either. */
export class HalfWritten extends Error {}

interface Writing {
  /** Called when all is ready, before the first file changes. */
  begin?(): void;
  /** If given, a failure puts every file back as it was, and then calls this. */
  abandon?(): void;
  /** Whether someone else has written this file, which must then not be replaced. */
  isStale?(path: GitPath): boolean;
}

export async function writeFiles(
  store: Store,
  root: string,
  changes: Change[],
  { begin, abandon, isStale }: Writing = {},
): Promise<void> {
  if (changes.length === 0) return;
  // Deletions come first, as they may make room for a folder or a file.
  const ordered = [...changes.filter(({ to }) => !to), ...changes.filter(({ to }) => to)];
  const staging = join(root, STAGING_PREFIX + randomHex(4));
  const done: Change[] = [];
  const stamps = new Map<GitPath, string>();
  const stampNow = (path: GitPath): string => stampOf(new Disk(root).file(path));
  try {
    makePrivateFolder(staging);
    fs.writeFileSync(join(staging, ".gitignore"), "*\n");
    await store.checkOut(new Map(ordered.map(({ to }, at) => [String(at), to])), staging);
    begin?.();
    for (const [at, change] of ordered.entries()) {
      if (isStale?.(change.path)) throw new Error(`${toText(change.path)} is being edited`);
      if (isReachable(change.path)) put(root, change, join(staging, String(at)));
      else await putThroughGit(store, root, change);
      done.push(change);
      if (abandon) stamps.set(change.path, stampNow(change.path));
    }
  } catch (error) {
    remove(staging);
    if (!abandon) throw error;
    // A file that someone has saved since we wrote it stays as they left it.
    const untouched = done.filter(({ path }) => stamps.get(path) === stampNow(path));
    await writeFiles(store, root, untouched.map(reversed)).catch(() => {
      throw new HalfWritten(messageOf(error));
    });
    abandon();
    throw error;
  }
  // The files have changed, so this is no failure. The next apply or undo deletes what stays.
  orUndefined(() => remove(staging));
}

/** Deletes what a killed `writeFiles` left. */
export function removeStaging(root: string): void {
  for (const name of namesIn(root)) if (name.startsWith(STAGING_PREFIX)) remove(join(root, name));
}

function put(root: string, { path, to }: Change, draft: string): void {
  const target = onDisk(root, path);
  if (!to) {
    fs.unlinkSync(target);
    return removeEmptyFolders(root, path);
  }
  const old = linkStatus(target);
  // The plan has made sure that only empty folders are left in it.
  if (old?.isDirectory()) removeEmptyTree(target);
  if (isRegular(to)) {
    // As root, or in a shared folder, the new file would have another owner.
    if (old?.isFile()) orUndefined(() => fs.chownSync(draft, old.uid, old.gid));
    const isOther = to.permissions !== (fs.statSync(draft).mode & 0o7777);
    if (to.permissions !== undefined && isOther) fs.chmodSync(draft, to.permissions);
  }
  fs.mkdirSync(dirname(target), { recursive: true });
  try {
    renamePatiently(draft, target);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    // A volume is mounted inside the project.
    replaceFile(target, (beside) => fs.cpSync(draft, beside, { verbatimSymlinks: true }));
  }
}

function removeEmptyFolders(root: string, path: GitPath): void {
  for (const folder of foldersAbove(path)) orUndefined(() => fs.rmdirSync(onDisk(root, folder)));
}

function removeEmptyTree(folder: string): void {
  for (const name of fs.readdirSync(folder)) removeEmptyTree(join(folder, name));
  fs.rmdirSync(folder);
}

async function putThroughGit(store: Store, root: string, change: Change): Promise<void> {
  if (change.to) return await store.checkOut(sideOf([change], "to"), root, change.from !== null);
  const args = ["rm", "--quiet", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
  await store.withIndex(
    sideOf([change], "from"),
    (git) =>
      git.on(root).with({ GIT_LITERAL_PATHSPECS: "1" }).run(args, nulSeparated([change.path])),
  );
}
