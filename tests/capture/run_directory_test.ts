import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { RunDirectory } from "../../lib/capture/run-directory.ts";
import { readSessionFiles, writeSessionFiles } from "../../lib/capture/session-files.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("capture");

test("session files read back, in a directory that the child deleted", () => {
  const path = fs.realpathSync(Deno.makeTempDirSync());
  const directory = new RunDirectory(join(path, "gone", "run"));
  const session = {
    backend: "agy",
    id: "c-1",
    project: path,
    originRun: path,
    preassigned: false,
    model: "m",
    effort: null,
    readOnly: true,
    inWorktree: false,
    unavailable: null,
  };
  writeSessionFiles(directory, path, session);
  assert.deepEqual(readSessionFiles(directory, "c-1"), session);
  writeSessionFiles(directory, path, { ...session, model: "--flag" });
  assert.throws(() => readSessionFiles(directory, "c-1"), /is damaged/);
  fs.rmSync(path, { recursive: true });
});
