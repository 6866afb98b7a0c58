import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { isWindows, read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

// These hold on every system; it is a `.cmd` shim and Windows' file locks that make them hard.

test("awkward arguments arrive intact", async (box) => {
  box.stub("agy");
  const awkward = "a & b ^ %PATH% !PATH! (c) 'd' 日本語";
  const [project, run] = [box.folder(`project ${awkward}`), box.folder(`run ${awkward}`)];
  const result = await box.task("agy", ["--project", project, "--run", run]);
  const [{ flags, cwd, prompt }] = box.launches;
  assert.deepEqual([flags["--add-dir"], cwd, result.run], [project, project, run]);
  assert.equal(flags["--settings"], '{"toolPermission":"proceed-in-sandbox"}');
  assert.ok(prompt.includes(`${run}/report.md`.replaceAll("\\", "/")));
  if (isWindows) assert.match(prompt, /write your report to [A-Z]:\/[^\\]+report\.md/);
});

test("a reader that holds result.json open does not cost the result", async (box) => {
  box.stub("claude", async (cli) => (cli.signal("working"), await cli.until("go"), cli.succeed()));
  const run = box.folder("run");
  const running = box.task("claude", ["--run", run]);
  await box.until("working");
  const reader = fs.openSync(join(run, "result.json"), "r");
  box.signal("go");
  setTimeout(() => fs.closeSync(reader), 2000);
  await running;
  assert.equal(JSON.parse(read(run, "result.json")).outcome, "reported");
});
