import { isUnfinished, type RunResult } from "../capture/result.ts";
import { FILE, RunDirectory, type RunFile } from "../capture/run-directory.ts";
import { CommandError } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { readRegularFile } from "../system/files.ts";

const SIZE_LIMIT = 128 * 1024 * 1024;

/** The text of one of a run's files. The child can write there, so no link is followed. */
export function readRunFile(result: RunResult, name: RunFile): string {
  const directory = new RunDirectory(result.run);
  // People delete a directory that they named, and use its path again.
  if (!directory.isIntact() || directory.readResult()?.id !== result.id) {
    throw new CommandError(`${result.run} no longer holds the files of run ${result.id}`);
  }
  const file = readRegularFile(directory.file(name), SIZE_LIMIT);
  if (file.state === "read") return file.bytes.toString();
  throw new CommandError(
    file.state === "missing" && isUnfinished(result)
      ? say`there is no ${name} yet; first: ${suggest("wait", result.id)}`
      : `${directory.file(name)} is ${file.state}${name === FILE.answer ? ": see the logs" : ""}`,
  );
}
