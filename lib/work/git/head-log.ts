/** How HEAD has moved, from git's own log of that. */
import { join } from "node:path";
import { readRegularFile } from "../../system/files.ts";

const MOST_BYTES = 16 * 1024 * 1024;

export interface HeadMove {
  from: string;
  to: string;
  /** In seconds. */
  at: number;
  /** Such as `commit (amend): …` or `checkout: …`. */
  action: string;
}

/** Oldest first; empty if the repository keeps no such log. */
export function headMoves(gitDirectory: string): HeadMove[] {
  const log = readRegularFile(join(gitDirectory, "logs", "HEAD"), MOST_BYTES);
  const text = log.state === "read" ? log.bytes.toString() : "";
  return Array.from(
    text.matchAll(/^(\w+) (\w+) [^\t\n]*> (\d+) [+-]\d+(?:\t(.*))?$/gm),
    ([, from = "", to = "", at, action = ""]) => ({ from, to, at: Number(at), action }),
  );
}

/** Those in the second of this time, or later. */
export function headMovesSince(gitDirectory: string, ms: number): HeadMove[] {
  return headMoves(gitDirectory).filter(({ at }) => at >= Math.floor(ms / 1000));
}
