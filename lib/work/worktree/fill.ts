/** Fills a new folder from a snapshot: the files, a repository of their own, and the dependencies. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, realPath } from "../../system/files.ts";
import { someOf } from "../../text/display.ts";
import { type GitPath, isReachable, sortedText, toText } from "../git/paths.ts";
import { type Files, MODE } from "../snapshot/entry.ts";
import { entriesOf, readBlobs, type Store } from "../snapshot/store.ts";
import { Tracker } from "../snapshot/tracker.ts";
import { ChildRepository, readRefs, type Refs } from "./child-repository.ts";
import { Copier } from "./copies.ts";
import { targetInCopy } from "./links.ts";
import { treePath } from "./state.ts";

export interface Contents {
  snapshot: string;
  /** Ignored files and folders to copy, and the folder that has them. */
  copies: GitPath[];
  source: string;
  /** Whether to copy the files that the snapshot only names, too. */
  takesUnkept: boolean;
}

export interface Filled {
  root: string;
  /** What the folder holds. It differs from the given one where a link led into the project. */
  snapshot: string;
  /** The last commit of its repository. */
  commit: string;
  refs: Refs;
  bytes: number;
  warnings: string[];
}

export function childRepositoryOf(folder: string, { repository, env }: Store): ChildRepository {
  const root = treePath(folder, repository.root);
  return new ChildRepository(root, repository, env, join(folder, "history"));
}

export function trackerOf(folder: string, store: Store): Tracker {
  return new Tracker(store, join(folder, "tracker"), childRepositoryOf(folder, store).asRepository);
}

/** The files go into a subfolder of `given`. */
export async function fillFolder(given: string, store: Store, contents: Contents): Promise<Filled> {
  makePrivateFolder(given);
  const folder = realPath(given);
  const child = childRepositoryOf(folder, store);
  const { tree: root } = child;
  const tracker = trackerOf(folder, store);
  fs.mkdirSync(root, { recursive: true });
  makePrivateFolder(tracker.folder);

  const { git } = tracker;
  const [refs, listed] = await Promise.all([
    readRefs(store.repository, store.env),
    store.git.list(["ls-tree", "-r", "-z", "--long", contents.snapshot]),
    git.run(["read-tree", contents.snapshot]),
  ]);
  const withMode = (mode: string): Files =>
    entriesOf(listed.filter((record) => record.startsWith(mode)), 2);
  const unkept = [...withMode(MODE.notKept).keys()];
  const changed = await retargeted(store, withMode(MODE.link), root);
  for (const path of unkept) changed.set(path, null);
  await store.setEntries(git, changed);
  const snapshot = changed.size > 0
    ? await git.line(["write-tree", "--missing-ok"])
    : contents.snapshot;

  const checkOut = async (): Promise<string> => {
    await git.with({}, ["checkout.workers=0"]).run(["checkout-index", "--index", "--all"]);
    child.create(refs);
    return await child.commitStart(tracker, snapshot, "Uncommitted changes in the project");
  };
  const copier = new Copier({ from: contents.source, to: root }, join(folder, "incoming"));
  const copies = [...contents.copies, ...contents.takesUnkept ? unkept : []];
  const steps = [checkOut(), copier.fetch(copies)] as const;
  // After a failure the folder is deleted, so nothing may still be writing in it.
  await Promise.allSettled(steps);
  const [commit] = await Promise.all(steps);
  copier.moveIn();

  const lacking = contents.takesUnkept || unkept.length === 0
    ? []
    : [`unreadable, so not in the worktree: ${someOf(sortedText(unkept), 5)}`];
  const sizeOf = (record: string): number => Number(/(\d+)\t/.exec(record)?.[1] ?? 0);
  const bytes = listed.reduce((sum, record) => sum + sizeOf(record), copier.bytes);
  return { root, snapshot, commit, refs, bytes, warnings: [...lacking, ...copier.warnings] };
}

/** The links that lead into the project, as they must be to lead into the copy. */
async function retargeted(store: Store, links: Files, root: string): Promise<Files> {
  const paths = [...links.keys()].filter(isReachable);
  const targets = await readBlobs(store.git, paths.map((path) => links.get(path)?.id ?? ""));
  const roots = { from: store.repository.root, to: root };
  return new Map(paths.flatMap((path, at) => {
    const old = String(targets[at]);
    const target = targetInCopy(roots, toText(path), old) ?? old;
    return target === old ? [] : [[path, { mode: MODE.link, id: store.add(Buffer.from(target)) }]];
  }));
}
