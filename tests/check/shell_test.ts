import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import fs from "node:fs";
import { refuseProjectPath } from "../../lib/check/own-path.ts";
import { shellCommand, shellFaultOf } from "../../lib/check/shell.ts";
import { NEEDS, test } from "../support/test.ts";

/** Prints `x` until its reader is gone. */
const ENDLESS = "endless() { while :; do echo x; done; }; ";

function run(box, line) {
  const { program, args, cwd, env } = shellCommand(line, box.project, box.env, box.env);
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8" });
  return { status, stdout, fault: shellFaultOf(line, status, stdout + stderr) };
}

test("a failure in any stage of a pipeline fails the check", (box) => {
  for (
    const line of [
      "(exit 3) 2>&1 | cat",
      "(exit 3) | cat && echo ok",
      "(echo a; exit 3) | grep a",
      "(exit 3) | while read line; do echo $line; done",
      "if (exit 1) | cat; then echo ok; else exit 3; fi",
      "if ! (exit 1) | cat; then exit 3; fi",
      "(exit 3) | cat && ! echo y | grep -q x",
      "! echo y | grep -q x && (exit 3) | cat",
      "(echo a; exit 3) | grep a && { true || exit 1; }",
    ]
  ) assert.equal(run(box, line).status, 3, line);
}, NEEDS.posix);

test("a search that must find nothing fails when it finds something, and only then", (box) => {
  const forms = [
    "! SOURCE | grep -q WORD",
    "! SOURCE 2>&1 | cat |\n grep -q 'WORD' # it's; (a comment",
    "true && ! SOURCE | grep -q WORD && true",
    "false || ! SOURCE | grep -q -e WORD -e 'a;b||c'",
    "( ! SOURCE | grep -q WORD )",
    '{ ! { true; SOURCE; } | grep -q "$(echo WORD | cat)"; }',
    "! for i in 1; do SOURCE; done | grep -q WORD",
    "if SOURCE | grep -q WORD; then exit 1; fi",
    "if ! SOURCE | grep -q WORD; then true; else false; fi",
    "SOURCE | grep -q WORD && exit 1 || true",
    "SOURCE | grep -q WORD && { echo found; exit 1; }; true",
  ];
  for (const form of forms) {
    const statusOf = (source, word) =>
      run(box, ENDLESS + form.replace("SOURCE", source).replace("WORD", word)).status;
    assert.deepEqual(
      [statusOf("endless", "x"), statusOf("(echo x; exit 2)", "x"), statusOf("echo x", "y")],
      [1, 1, 0],
      form,
    );
  }
}, NEEDS.posix);

test("what only looks like a negated pipeline is left as it is", (box) => {
  const cases = {
    "echo '; ! a | grep b'": "; ! a | grep b\n",
    "cat <<END\n! a | grep b\nEND": "! a | grep b\n",
    "[ ! -e nothing ] && echo a | grep a": "a\n",
    "case a in b|a) echo yes;; esac": "yes\n",
  };
  for (const [line, stdout] of Object.entries(cases)) {
    assert.deepEqual(run(box, line), { status: 0, stdout, fault: undefined }, line);
  }
}, NEEDS.posix);

test("a closed pipe and a command that cannot start are told from a failure", (box) => {
  box.write("activate", "");
  const cases = [
    [`${ENDLESS}endless | grep -q x`, "closed-pipe"],
    ["source ./activate && pytset", "could-not-start"],
    ["source .venv/bin/activate && true", "could-not-start"],
    ["cd nowhere && true", "could-not-start"],
    ["./activate", "could-not-start"],
    ["if true; then", "could-not-start"],
    ["echo 'a", "could-not-start"],
    ["exit 141", undefined],
    ["cat missing", undefined],
    ["false | cat", undefined],
  ];
  for (const [line, fault] of cases) assert.equal(run(box, line).fault, fault, line);
}, NEEDS.posix);

test("a command for a copy may not name the project, however it is spelled", (box) => {
  const project = box.folder("home", "my app");
  box.folder("home", "my app", ".git");
  fs.symlinkSync(project, join(box.root, "alias"));
  const refuse = (line) => refuseProjectPath("verify", line, join(project, "src"), box.env);
  for (
    const line of [
      `cd "${project}" && make`,
      `make -C ${project.replace(" ", "\\ ")}/src`,
      `PYTHONPATH='/x:${project}/lib' pytest`,
      `cc "-I${project}/include" a.c`,
      "cd ~/'my app'",
      'pytest "--rootdir=$HOME/my app"',
      'cd "${HOME}/my app/new"',
      `cd ${box.root}/alias;make`,
    ]
  ) assert.throws(() => refuse(line), /--verify names the project's own path.*relative/, line);
  for (
    const line of ["make", `cd "${project}-data"`, `ls "/backup${project}"`, "~/bin/test", null]
  ) {
    refuse(line);
  }
}, NEEDS.posix);
