/** A run's directory. The child can write here, so every access expects links and sabotage. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../errors.ts";
import {
  copyPrivately,
  isRealPath,
  linkStatus,
  makePrivate,
  makePrivateFolder,
  PRIVATE,
  readRegularFile,
  remove,
  replaceFile,
  writeAtomically,
} from "../system/files.ts";
import { isWindows } from "../system/platform.ts";
import { formatJson, parseJson } from "../text/json.ts";
import { resultSchema, type RunResult } from "./result.ts";

/** Room for the names of a million changed files. */
const RESULT_LIMIT = 128 * 1024 * 1024;
const REOPEN_LIMIT = 16 * 1024 * 1024;

export const FILE = {
  brief: "brief.md",
  prompt: "prompt.md",
  report: "report.md",
  draft: "report-draft.md",
  finalMessage: "stdout.md",
  events: "events.jsonl",
  stderr: "stderr.log",
  answer: "last.md",
  status: "capture-status.txt",
  sessionId: "session-id",
  session: "session.json",
  retry: "wait-run.txt",
  result: "result.json",
  patch: "changes.patch",
  verifyLog: "verify.log",
  originalTestsLog: "verify-original-tests.log",
  scratchCopyLog: "verify-scratch-copy.log",
  setupLog: "setup.log",
  failedCheck: "failed-check.log",
  diff: "review.diff",
  cliLog: ".cli.log",
  cliPolicy: ".cli-policy.toml",
  reserve: ".reserve",
} as const;

export type RunFile = typeof FILE[keyof typeof FILE];

/** What a parent puts in a new directory; any other file of ours means that a run was here. */
export const INPUT_FILES: readonly RunFile[] = [FILE.brief, FILE.sessionId, FILE.session];

/** How the names begin of the subdirectories that hold the logs of later turns. */
export const TURN_PREFIX = { limit: "limit-retry-", other: "turn-" } as const;
export const TURN_PREFIXES = Object.values(TURN_PREFIX);

export class RunDirectory {
  /** `path` has no link in it. */
  constructor(readonly path: string) {}

  file(name: RunFile): string {
    return join(this.path, name);
  }

  /** Whether the path still leads where it did. */
  isIntact(): boolean {
    return isRealPath(this.path) && linkStatus(this.path)?.isDirectory() === true;
  }

  write(name: RunFile, content: string | Uint8Array): void {
    this.repair();
    writeAtomically(this.file(name), content, PRIVATE);
  }

  writeResult(result: RunResult): void {
    this.write(FILE.result, `${formatJson(result)}\n`);
  }

  readResult(): RunResult | undefined {
    const file = readRegularFile(this.file(FILE.result), RESULT_LIMIT);
    return file.state === "read" ? parseJson(file.bytes.toString(), resultSchema) : undefined;
  }

  copyIn(name: RunFile, source: string): void {
    this.repair();
    replaceFile(this.file(name), (draft) => copyPrivately(source, draft));
  }

  /** A new, empty file to stream into. */
  open(name: RunFile): number {
    this.repair();
    remove(this.file(name));
    return fs.openSync(this.file(name), "wx", PRIVATE);
  }

  /** The same, but it starts with what the file held, if that is little. */
  reopen(name: RunFile): number {
    const before = readRegularFile(this.file(name), REOPEN_LIMIT);
    const descriptor = this.open(name);
    if (before.state === "read") fs.writeFileSync(descriptor, before.bytes);
    return descriptor;
  }

  /** For a file that the child wrote. Windows has no such mode. */
  makePrivate(name: RunFile): void {
    if (!isWindows && this.isIntact()) orUndefined(() => makePrivate(this.file(name)));
  }

  moveTo(name: RunFile, directory: RunDirectory, newName: RunFile): void {
    directory.remove(newName);
    fs.renameSync(this.file(name), directory.file(newName));
  }

  remove(name: RunFile): void {
    if (this.isIntact()) remove(this.file(name));
  }

  /** Brings back a directory that the child deleted, or replaced with a link or a file. */
  repair(): void {
    if (this.isIntact()) return;
    let ancestor = dirname(this.path);
    while (!linkStatus(ancestor) && ancestor !== dirname(ancestor)) ancestor = dirname(ancestor);
    if (!isRealPath(ancestor)) throw new Error(`${this.path} now lies behind a link`);
    if (linkStatus(this.path)) fs.unlinkSync(this.path);
    makePrivateFolder(this.path);
  }
}
