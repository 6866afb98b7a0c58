/** Finds the changes that a pass may rest on, and says how to take them back. */
import { join, posix } from "node:path";
import { readRegularFile } from "../system/files.ts";
import { decode } from "../text/decode.ts";
import type { ChangedFile } from "../work/index.ts";
import { CheckWords, isRunnerConfiguration, isTest } from "./test-files.ts";
import { hasScripts, hasTestPart, scriptsIn, withOriginalTests } from "./test-parts.ts";

const FILE_LIMIT = 16 * 1024 * 1024;

export interface CheckedWork {
  command: string;
  /** Where the work is, and the check's folder as a path from there. */
  root: string;
  folder: string;
  changes: readonly ChangedFile[];
  originalOf(path: string): Promise<Uint8Array | undefined>;
}

export interface ChangedTests {
  /** Empty if the work only adds tests, or touches none. */
  paths: string[];
  /** To be as they were. New tests are among them: they may need the changes that are taken back. */
  whole: string[];
  /** To get this text. */
  parts: Map<string, string>;
}

export async function findChangedTests(work: CheckedWork): Promise<ChangedTests> {
  const { command, root, folder, changes } = work;
  const present = (path: string): string => {
    const reading = readRegularFile(join(root, path), FILE_LIMIT);
    return reading.state === "read" ? decode(reading.bytes) : "";
  };
  // A project may itself lie in a folder named `tests`.
  const isTestFile = (path: string): boolean =>
    isTest(folder !== "" && path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path);
  const originals = new Map<string, string>();
  for (const { path, kind } of changes) {
    if (kind !== "changed" || !hasTestPart(path) || isTestFile(path)) continue;
    originals.set(path, decode(await work.originalOf(path) ?? new Uint8Array()));
  }
  const manifests = [...originals.keys(), "package.json", posix.join(folder, "package.json")];
  const check = new CheckWords(
    command,
    manifests.filter(hasScripts).map((path) => scriptsIn(originals.get(path) ?? present(path))),
    present(posix.join(folder, "Makefile")),
  );

  const found: ChangedTests = { paths: [], whole: [], parts: new Map() };
  for (const { path, kind } of changes) {
    const original = originals.get(path);
    const part = original && withOriginalTests(path, original, present(path), check);
    if (part) {
      found.parts.set(path, part);
      found.paths.push(path);
    } else if (kind === "added" && check.names(path)) continue;
    else if (isRunnerConfiguration(path) || (kind !== "added" && check.runsOrReads(path))) {
      found.whole.push(path);
      found.paths.push(path);
    } else if (isTestFile(path)) {
      found.whole.push(path);
      if (kind !== "added") found.paths.push(path);
    }
  }
  return found;
}
