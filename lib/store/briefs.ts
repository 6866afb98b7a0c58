/** The parent's brief, kept beside the record: the child can rewrite its own `brief.md`. */
import fs from "node:fs";
import { hasCode } from "../errors.ts";
import { writeAtomically } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { statePath } from "./home.ts";

function briefFile(host: Host, id: string): string {
  return statePath(host, "records", id, "brief.md");
}

export function saveBrief(host: Host, id: string, text: string): void {
  writeAtomically(briefFile(host, id), text);
}

/** `undefined` for a run from before format 3, which has only the copy in its directory. */
export function loadBrief(host: Host, id: string): string | undefined {
  try {
    return fs.readFileSync(briefFile(host, id), "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
