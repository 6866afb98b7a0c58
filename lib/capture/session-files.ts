/** `session-id` and `session.json`, in the form that spawn.sh also wrote. */
import * as z from "zod/mini";
import { Refusal } from "../errors.ts";
import type { Adapter } from "../registry/adapter.ts";
import { findAdapter } from "../registry/clis.ts";
import { EFFORT, MODEL_ID } from "../registry/model.ts";
import { readRegularFile } from "../system/files.ts";
import { decode } from "../text/decode.ts";
import { quoted } from "../text/display.ts";
import { formatJson, parseJson } from "../text/json.ts";
import { FILE, type RunDirectory, type RunFile } from "./run-directory.ts";

/** An id becomes an argument and a file name, so it can be neither a flag nor a path. */
export const SESSION_ID = /^[A-Za-z0-9][\w.-]{0,127}$/;
const SIZE_LIMIT = 64 * 1024;

export interface SessionFiles {
  backend: string;
  id: string | null;
  project: string;
  originRun: string;
  preassigned: boolean;
  model: string | null;
  effort: string | null;
  readOnly: boolean;
  inWorktree: boolean;
  /** Why it cannot be resumed, if so. */
  unavailable: string | null;
}

export function writeSessionFiles(
  directory: RunDirectory,
  attempt: string,
  session: SessionFiles,
): void {
  const sessionKey = findAdapter(session.backend)?.sessionKey ?? "session_id";
  const id = session.id ?? "";
  const json = formatJson({
    backend: session.backend,
    native_key: sessionKey,
    id,
    [sessionKey]: id,
    cwd: session.project,
    origin_run: session.originRun,
    attempt_run: attempt,
    preassigned: session.preassigned,
    model: session.model ?? "",
    effort: session.effort ?? "",
    persistence_available: session.unavailable === null,
    unavailable_reason: session.unavailable,
    read_only: session.readOnly,
    in_worktree: session.inWorktree,
  });
  directory.write(FILE.session, `${json}\n`);
  if (id) directory.write(FILE.sessionId, `${id}\n`);
}

/** Refuses unless both files are whole and name the session `id`. */
export function readSessionFiles(
  directory: RunDirectory,
  id: string,
  agents: readonly Adapter[] = [],
): SessionFiles {
  const refuse = (name: RunFile, fault: string): Refusal =>
    new Refusal(
      `${directory.file(name)} ${fault}: copy session-id and session.json from the earlier run, ` +
        "or use the resume command",
    );
  const read = (name: RunFile): string => {
    const file = readRegularFile(directory.file(name), SIZE_LIMIT);
    if (file.state !== "read") throw refuse(name, `is ${file.state}`);
    return decode(file.bytes).trim();
  };
  const listedId = read(FILE.sessionId);
  if (listedId !== id) throw refuse(FILE.sessionId, `holds ${quoted(listedId)}, not ${quoted(id)}`);

  const emptyOr = (pattern: RegExp): z.ZodMiniType<string | null | undefined> =>
    z.nullish(z.string().check(z.refine((value) => value === "" || pattern.test(value))));
  const stored = parseJson(
    read(FILE.session),
    z.looseObject({
      backend: z.string(),
      id: z.string(),
      cwd: z.string(),
      origin_run: z.nullish(z.string()),
      model: emptyOr(MODEL_ID),
      effort: emptyOr(EFFORT),
      persistence_available: z.optional(z.boolean()),
      unavailable_reason: z.nullish(z.string()),
      read_only: z.optional(z.boolean()),
      in_worktree: z.optional(z.boolean()),
    }),
  );
  const adapter = stored && findAdapter(stored.backend, agents);
  if (!adapter) {
    throw refuse(
      FILE.session,
      `is damaged${stored ? ", or its agent is not in the settings" : ""}`,
    );
  }
  if (stored.id !== id || (stored[adapter.sessionKey] ?? id) !== id) {
    throw refuse(FILE.session, `is not of session ${quoted(id)}`);
  }
  return {
    backend: adapter.name,
    id,
    project: stored.cwd,
    originRun: stored.origin_run || directory.path,
    preassigned: stored.preassigned === true,
    model: stored.model || null,
    effort: stored.effort || null,
    readOnly: stored.read_only ?? false,
    inWorktree: stored.in_worktree ?? false,
    unavailable: stored.persistence_available === false
      ? stored.unavailable_reason || "the CLI did not save it"
      : null,
  };
}
