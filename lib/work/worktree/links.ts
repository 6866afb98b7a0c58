/** Where a link should point once it is in a copy of the project. */
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { orUndefined } from "../../errors.ts";
import { realPath } from "../../system/files.ts";
import { pathWithin } from "../../system/platform.ts";

export interface Copying {
  /** The project's root. */
  from: string;
  /** The copy's root. */
  to: string;
}

/**
 * For the link at `path` below both roots: a target in the project becomes the same place in the
 * copy. `undefined` if the target is outside the project.
 */
export function targetInCopy(
  { from, to }: Copying,
  path: string,
  target: string,
): string | undefined {
  const folder = dirname(join(from, path));
  const absolute = resolve(folder, target);
  const copyFolder = dirname(join(to, path));
  // The project may be named through a link, as /tmp is on macOS.
  const inside = pathWithin(from, absolute) ??
    orUndefined(() => pathWithin(from, realPath(absolute)));
  if (inside === undefined) return undefined;
  const isRight = !isAbsolute(target) && resolve(copyFolder, target) === join(to, inside);
  return isRight ? target : relative(copyFolder, join(to, inside)) || ".";
}
