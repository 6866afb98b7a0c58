/** For tests of a run's work: a child that is a shell script, and a folder's files as a value. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";
import { runHere } from "./in-process.ts";
import { COMMAND, isWindows } from "./sandbox.ts";
import { NEEDS, test } from "./test.ts";

export const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/** A test with git and sh, and with sed, printf and the like on the PATH. */
export function workTest(name, body, ...unmet) {
  test(
    name,
    (box) => {
      for (const tool of ["sed", "cp", "head"]) box.link(tool, findProgram(tool));
      // The system's settings may name git-lfs, which is not on the PATH.
      box.env.GIT_CONFIG_NOSYSTEM = "1";
      return body(box);
    },
    NEEDS.git,
    NEEDS.posix,
    ...unmet,
  );
}

/** The same, with the commands inside the test's own process. */
export function workTestHere(name, body, ...unmet) {
  workTest(name, (box) => {
    box.run = (args, options) => runHere(box, args, options);
    return body(box);
  }, ...unmet);
}

export const clean = (box) => said(box, ["clean", "--older-than", "0"]);

export function childRuns(box, script) {
  box.stub("codex", (cli) => (cli.sh(cli.data), cli.succeed()), { data: `set -e\n${script}` });
}

/** The result of a run in which the child runs this script. */
export function inPlace(box, script, args = [], code = 0, options) {
  childRuns(box, script);
  return box.task("codex", args, code, options);
}

export function inWorktree(box, script, args = [], code = 0, options) {
  return inPlace(box, script, ["--worktree", ...args], code, options);
}

export function resumed(box, { id }, script, code = 0) {
  childRuns(box, script);
  return box.json(["resume", id], code);
}

/** Checks the exit code, and returns all that was printed. */
export async function said(box, args, code = 0, options) {
  const ended = await box.run(args, options);
  assert.equal(ended.code, code, ended.stdout + ended.stderr);
  return ended.stdout + ended.stderr;
}

/** Expects exit 1 with this message, and every file of the project as it was. */
export async function failsWith(box, args, message, options) {
  const before = filesIn(box.project);
  assert.match(await said(box, args, 1, options), message);
  assert.deepEqual(filesIn(box.project), before);
}

export function sh(box, script, cwd = box.project) {
  const { status, stdout, stderr } = spawnSync("/bin/sh", ["-ec", script], {
    cwd,
    env: box.env,
    encoding: "latin1",
  });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** Each file's permissions and bytes, and each link's target, by path. */
export function filesIn(folder, skipped = ".git") {
  const entries = fs.readdirSync(folder).filter((name) => name !== skipped).flatMap((name) => {
    const path = join(folder, name);
    const status = fs.lstatSync(path);
    if (status.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(path)}`]];
    if (status.isFile()) {
      return [[name, `${(status.mode & 0o777).toString(8)} ${fs.readFileSync(path, "latin1")}`]];
    }
    return Object.entries(filesIn(path, skipped)).map((
      [inner, file],
    ) => [`${name}/${inner}`, file]);
  });
  return Object.fromEntries(entries);
}

const isRoot = !isWindows && process.getuid() === 0;

export const NEEDS_PERMISSIONS = isRoot && !findProgram("setpriv") &&
  "needs a user whom permissions bind, or setpriv";

/** Options under which file permissions bind the product, also when the tests run as root. */
export const UNPRIVILEGED = isRoot
  ? { command: [findProgram("setpriv"), "--bounding-set=-all", "--inh-caps=-all", ...COMMAND] }
  : {};
