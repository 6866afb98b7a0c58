/** A worktree's changes as they must be in the project. */
import { Buffer } from "node:buffer";
import { dirname, isAbsolute, resolve } from "node:path";
import { isWindows } from "../../system/platform.ts";
import { onDisk, parentOf, toText } from "../git/paths.ts";
import { isDependency } from "../snapshot/dependencies.ts";
import { type Change, MODE } from "../snapshot/entry.ts";
import { readBlobs, type Store } from "../snapshot/store.ts";
import type { Tracker } from "../snapshot/tracker.ts";
import { targetInCopy } from "./links.ts";
import { orUndefined } from "../../errors.ts";
import { realPath } from "../../system/files.ts";

/**
 * A link into the worktree `root` comes to lead into the project. A new one that stands in for
 * dependencies, or that in the project would point to itself, is left out.
 */
export async function withProjectLinks(
  store: Store,
  root: string,
  changes: Change[],
): Promise<Change[]> {
  const links = changes.filter(({ to }) => to?.mode === MODE.link);
  const blobs = await readBlobs(store.git, links.map(({ to }) => to?.id ?? ""));
  const targets = new Map(links.map((link, at) => [link, String(blobs[at])]));
  const project = store.repository.root;
  return changes.flatMap((change) => {
    const { path, from } = change;
    const target = targets.get(change);
    if (target === undefined) return change;
    const absolute = resolve(dirname(onDisk(root, path)), target);
    const isItself = (orUndefined(() => realPath(absolute)) ?? absolute) === onDisk(project, path);
    if (!from && (isItself || isDependency(path) && !isDependency(parentOf(path)))) return [];
    const moved = isAbsolute(target) &&
      targetInCopy({ from: root, to: project }, toText(path), target);
    return moved
      ? { ...change, to: { mode: MODE.link, id: store.add(Buffer.from(moved)) } }
      : change;
  });
}

/** Permissions in a worktree are not the project's, but a new file that only its owner can read stays so. */
export function keepingPrivate(changes: Change[], tracker: Tracker): Change[] {
  const unusual = isWindows ? undefined : tracker.permissions;
  return changes.map(({ path, from, to }) => {
    const permissions = unusual?.get(path) ?? 0o777;
    return {
      path,
      from,
      to: to && !from && (permissions & 0o077) === 0 ? { ...to, permissions } : to,
    };
  });
}
