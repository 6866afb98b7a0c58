import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { listProcesses, listWithPs, readWindowsTable } from "../../lib/system/process-table.ts";
import { membersOf } from "../../lib/system/process-tree.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("spawn");
const pidsOf = (...args) => membersOf(...args).map(({ pid }) => pid).sort();

test("members are the marked, the remembered, the session and their descendants", () => {
  const row = (pid, parent, more) => ({
    pid,
    parent,
    group: pid,
    start: "a",
    marked: false,
    ...more,
  });
  const rows = [
    row(11, 1, { marked: true }),
    row(12, 11),
    row(13, 12),
    row(14, 1),
    row(15, 1),
    row(16, 1, { group: 9 }),
  ];
  const tree = {
    mark: "m",
    root: null,
    known: [{ pid: 14, start: "a" }, { pid: 15, start: "before its reuse" }],
  };
  assert.deepEqual(pidsOf(tree, rows, 9), [11, 12, 13, 14, 16]);
  assert.deepEqual(pidsOf(tree, rows), [11, 12, 13, 14]);
});

test("on Windows, creation times tell a dead child's orphans from a reused pid's", () => {
  const rows = readWindowsTable(`CreationDate ParentProcessId ProcessId
    20261231130005.000000+060  20  21
    20261231120006.000000+000  21  22
    20261231110000.000000+000  21  23
    20261231120020.000000+000  4   20
    20261231120021.000000+000  20  24`);
  const root = {
    pid: 20,
    from: Date.parse("2026-12-31T12:00:00Z"),
    until: Date.parse("2026-12-31T12:00:10Z"),
  };
  assert.deepEqual(pidsOf({ mark: "m", root, known: [] }, rows), [21, 22]);
});

for (
  const [name, list] of [["this system's table", listProcesses], ["ps, as on macOS,", listWithPs]]
) {
  test(`${name} finds a process by its mark`, async () => {
    const mark = crypto.randomUUID();
    const child = spawn(Deno.execPath(), ["eval", "console.log(); setTimeout(() => {}, 60000)"], {
      env: { MARK: mark },
    });
    await new Promise((resolve) => child.stdout.once("data", resolve));
    const marked = (await list(`MARK=${mark}`)).filter((row) => row.marked);
    child.kill();
    assert.deepEqual(marked.map(({ pid, parent }) => [pid, parent]), [[child.pid, process.pid]]);
  }, (process.platform === "win32" || !fs.existsSync("/bin/ps")) && "needs ps");
}
