/** What a run's first turn is told, kept beside the record: the child can rewrite `brief.md`. */
import fs from "node:fs";
import * as z from "zod/mini";
import { hasCode } from "../errors.ts";
import { writeAtomically } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { parseJson } from "../text/json.ts";
import { statePath } from "./home.ts";

export interface Briefing {
  /** What we add before the parent's words, such as what another model has done. */
  background?: string;
  /** The briefs and messages of the task's earlier runs, which `clean` may remove. */
  earlierInstructions?: string[];
}

export function saveBrief(host: Host, id: string, text: string, briefing: Briefing): void {
  const { background, earlierInstructions: earlier } = briefing;
  const files = {
    "brief.md": text,
    "background.md": background,
    "earlier.json": JSON.stringify(earlier),
  };
  for (const [name, content] of Object.entries(files)) {
    if (content) writeAtomically(statePath(host, "records", id, name), content);
  }
}

/** `undefined` for a run from before format 3, which has only the copy in its directory. */
export function loadBrief(host: Host, id: string): string | undefined {
  return readIfThere(statePath(host, "records", id, "brief.md"));
}

export function loadBackground(host: Host, id: string): string | undefined {
  return readIfThere(statePath(host, "records", id, "background.md"));
}

/** `undefined` for a task's first run, and for one from before format 3. */
export function loadEarlierInstructions(host: Host, id: string): string[] | undefined {
  return parseJson(
    readIfThere(statePath(host, "records", id, "earlier.json")) ?? "",
    z.array(z.string()),
  );
}

function readIfThere(path: string): string | undefined {
  try {
    return fs.readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
