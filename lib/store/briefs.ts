/** What a run's first turn is told, kept beside the record: the child can rewrite `brief.md`. */
import fs from "node:fs";
import { hasCode } from "../errors.ts";
import { writeAtomically } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { statePath } from "./home.ts";

/** `background` is what we add before the parent's words, such as what another model has done. */
export function saveBrief(host: Host, id: string, text: string, background?: string): void {
  writeAtomically(statePath(host, "records", id, "brief.md"), text);
  if (background) writeAtomically(statePath(host, "records", id, "background.md"), background);
}

/** `undefined` for a run from before format 3, which has only the copy in its directory. */
export function loadBrief(host: Host, id: string): string | undefined {
  return readIfThere(statePath(host, "records", id, "brief.md"));
}

export function loadBackground(host: Host, id: string): string | undefined {
  return readIfThere(statePath(host, "records", id, "background.md"));
}

function readIfThere(path: string): string | undefined {
  try {
    return fs.readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
