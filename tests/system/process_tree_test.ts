import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { listProcesses, listWithPs, readWindowsTable } from "../../lib/system/process-table.ts";
import { lockLimitsOf, membersOf } from "../../lib/system/process-members.ts";
import { ProcessTree } from "../../lib/system/process-tree.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("spawn");
const pidsOf = (...args) => membersOf(...args).own.map(({ pid }) => pid).sort();
const row = (pid, parent, more) => ({
  pid,
  parent,
  group: pid,
  name: "sh",
  start: "a",
  marked: false,
  ...more,
});

test("members are the marked, the remembered, the session and their descendants", () => {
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

test("a shared server is left, with all that is below it; its clients are not", () => {
  const tree = { mark: "0123456789abcdef", root: null, known: [{ pid: 12, start: "a" }] };
  const { own, shared } = lockLimitsOf(tree);
  const rows = [
    row(11, 1, { name: "tmux: server", marked: true }),
    row(12, 11, { marked: true }),
    row(13, 1, { marked: true, group: 12 }),
    row(14, 1, { marked: true, lockLimit: shared }),
    row(15, 1, { name: "ssh", lockLimit: own, hasServerArgument: true }),
    row(16, 1, { name: "screen" }),
    row(21, 1, { name: "tmux: client", marked: true }),
    row(22, 1, { name: "ssh", marked: true }),
    row(23, 1, { name: "screen", marked: true, group: 9 }),
    row(24, 1, { name: "redis-server", lockLimit: own, hasServerArgument: true }),
    row(25, 1, { name: "redis-server", lockLimit: own + 2 }),
  ];
  assert.deepEqual(pidsOf(tree, rows), [21, 22, 23, 24]);
  assert.deepEqual(membersOf(tree, rows).shared.map(({ pid }) => pid), [11, 15]);
});

/** A tree that knows one process, which has no mark. Its listings fail as `fails` says. */
async function withKnownProcess(fails, body) {
  const child = spawn("/bin/sh", ["-c", "read line"], { env: {} });
  try {
    const { start } = (await listProcesses("no mark")).find(({ pid }) => pid === child.pid);
    // As 0.1.0 stored it.
    const identity = { mark: "5f".repeat(16), root: null, known: [{ pid: child.pid, start }] };
    const list = (mark) => fails() ? Promise.reject(new Error("no fork")) : listProcesses(mark);
    await body(new ProcessTree(identity, list), child);
  } finally {
    child.kill();
  }
}
const noSh = process.platform === "win32" && "needs sh";

test("a listing that fails forgets nothing", () => {
  const failures = [true, true, false, true];
  return withKnownProcess(() => failures.shift(), async (tree, { pid }) => {
    assert.equal(await tree.survey(), false);
    assert.deepEqual((await tree.end()).map((each) => [each.pid, each.fate]), [[pid, "ended"]]);
    assert.ok(!(await listProcesses("no mark")).some((each) => each.pid === pid));
  });
}, noSh);

test(
  "with no listing at all, no remembered pid is signalled, and its fate is unknown",
  () =>
    withKnownProcess(() => true, async (tree, { pid }) => {
      assert.deepEqual(await tree.end(), [{ pid, name: "", fate: "unknown" }]);
      assert.ok((await listProcesses("no mark")).some((each) => each.pid === pid));
    }),
  noSh,
);

test("on Windows, creation times tell a dead child's orphans from a reused pid's", () => {
  const rows = readWindowsTable(`CreationDate Name ParentProcessId ProcessId
    20261231130005.000000+060  My App 2.exe  20  21
    20261231120006.000000+000  node.exe  21  22
    20261231110000.000000+000  21  23
    20261231120020.000000+000  4   20
    20261231120021.000000+000  20  24`);
  const root = {
    pid: 20,
    from: Date.parse("2026-12-31T12:00:00Z"),
    until: Date.parse("2026-12-31T12:00:10Z"),
  };
  assert.deepEqual(pidsOf({ mark: "m", root, known: [] }, rows), [21, 22]);
  assert.deepEqual(rows.slice(0, 3).map(({ name }) => name), ["My App 2.exe", "node.exe", ""]);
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
    assert.deepEqual(marked.map(({ pid, parent, name }) => [pid, parent, name]), [[
      child.pid,
      process.pid,
      "deno",
    ]]);
  }, (process.platform === "win32" || !fs.existsSync("/bin/ps")) && "needs ps");
}
