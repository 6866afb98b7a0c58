/** Checks the folders and files that a launch names, without changing any. */
import fs from "node:fs";
import { join, resolve } from "node:path";
import { FILE, INPUT_FILES } from "../capture/run-directory.ts";
import { orUndefined, Refusal } from "../errors.ts";
import { say } from "../message.ts";
import { linkStatus, readRegularFile, realPath, realPathOfFuture } from "../system/files.ts";
import { quoted } from "../text/display.ts";

export function checkProject(cwd: string, path: string): string {
  if (!orUndefined(() => fs.statSync(resolve(cwd, path)).isDirectory())) {
    throw new Refusal(say`the project ${quoted(path)} is not a folder: check --project`);
  }
  return realPath(resolve(cwd, path));
}

export function checkImage(cwd: string, path: string): string {
  if (!orUndefined(() => fs.statSync(resolve(cwd, path)).isFile())) {
    throw new Refusal(say`the image ${quoted(path)} is not a file: check --image`);
  }
  return resolve(cwd, path);
}

export function holdsARun(directory: string, sign: string): Refusal {
  return new Refusal(
    say`${
      quoted(directory)
    } already holds a run (${sign}): use a new directory, or leave out --run`,
  );
}

/** All that is written where the CLI is missing. No run began, so the directory stays free. */
export const NOTICE_FILES = [FILE.answer, FILE.status];

function lackedItsCli(directory: string): boolean {
  const answer = readRegularFile(join(directory, FILE.answer), 1024);
  return answer.state === "read" &&
    /^VERDICT — BLOCKED: \S+ is not installed.*\n$/.test(answer.bytes.toString());
}

export function checkRunDirectory(cwd: string, path: string, resuming: boolean): string {
  const directory = orUndefined(() => realPathOfFuture(resolve(cwd, path)));
  if (directory === undefined || linkStatus(directory)?.isDirectory() === false) {
    throw new Refusal(say`the run directory ${quoted(path)} is not a folder: check --run`);
  }
  const inputs = resuming ? INPUT_FILES : [FILE.brief];
  const allowed = [...inputs, ...(lackedItsCli(directory) ? NOTICE_FILES : [])];
  const found = Object.values(FILE)
    .filter((name) => !allowed.includes(name) && linkStatus(join(directory, name)));
  if (found.length > 0 && found.every((name) => INPUT_FILES.includes(name))) {
    throw new Refusal(
      say`${quoted(path)} holds a session's files: pass --resume-id, or use a new directory`,
    );
  }
  if (found[0]) throw holdsARun(path, found[0]);
  return directory;
}
