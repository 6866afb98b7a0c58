/** One check at a time for each project, because tests share ports and databases. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { orUndefined } from "../errors.ts";
import { readOrEmpty, remove, writeAtomically } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { gitRootAbove } from "../work/index.ts";

export interface Contender {
  /** The state directory. */
  home: string;
  project: string;
  /** What the others are told that they wait for. */
  name: string;
  signal?: AbortSignal;
  /** Called whenever the one that it waits for changes. */
  onWait?(holder: string): void;
}

/** Waits for as long as it takes. Rejects with the signal's reason if that ends the wait. */
export function withCheckLock<T>(contender: Contender, check: () => Promise<T>): Promise<T> {
  const { home, project, name, signal } = contender;
  const key = createHash("sha256").update(gitRootAbove(project) ?? project).digest("hex");
  const folder = join(home, "checks", key.slice(0, 16));
  // The lock passes over names with a dot.
  const holderFile = join(folder, ".holder");
  let known = "";
  const onWait = (): void => {
    const holder = readOrEmpty(holderFile);
    if (holder !== "" && holder !== known) contender.onWait?.(known = holder);
  };
  return withLock(folder, () => {
    orUndefined(() => writeAtomically(holderFile, name));
    return check().finally(() => orUndefined(() => remove(holderFile)));
  }, { signal, patienceMs: Infinity, onWait });
}
