/** Real build tools in a sandbox, with no network, and the story that each of them must get right. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { testHere } from "../support/in-process.ts";
import { exists, ROOT } from "../support/sandbox.ts";

const INSTALLED = join(ROOT, ".cache", "toolchains", "bin");
export const TOOLS = exists(INSTALLED) ? fs.realpathSync(INSTALLED) : INSTALLED;
const FROM_THE_SYSTEM = "make cc ld as sed uname cp tail realpath".split(" ");

const OFFLINE = {
  PIP_NO_INDEX: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  UV_OFFLINE: "1",
  POETRY_KEYRING_ENABLED: "false",
  CARGO_NET_OFFLINE: "true",
  GOPROXY: "off",
  GOTOOLCHAIN: "local",
  npm_config_offline: "true",
  npm_config_update_notifier: "false",
  pnpm_config_offline: "true",
  pnpm_config_update_notifier: "false",
};

export function toolTest(name, body) {
  testHere(name, (box) => {
    for (const tool of FROM_THE_SYSTEM.filter((tool) => !exists(box.bin, tool))) {
      box.link(tool, findProgram(tool));
    }
    Object.assign(box.env, OFFLINE, { PATH: [box.bin, TOOLS].join(delimiter) });
    return body(box);
  }, !exists(TOOLS, "poetry") && "needs the tools that .ci/run installs in .cache/toolchains");
}

/** Runs a command as the user would, in the project. */
export function sh(box, line) {
  const options = { cwd: box.project, env: box.env, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(
    join(box.bin, "bash"),
    ["--norc", "-c", line],
    options,
  );
  assert.equal(status, 0, `${line}\n${stdout}${stderr}`);
  return stdout.trim();
}

/** Each turn writes its files, deleting those that are `null`. */
export function childWrites(box, ...turns) {
  const scripts = turns.map((files) =>
    `(cli) => {
      for (const [path, text] of Object.entries(${JSON.stringify(files)})) {
        text === null ? cli.fs.rmSync(path) : cli.write(path, text);
      }
      cli.succeed();
    }`
  );
  box.stub("codex", scripts);
}

/** Every file and link below the folder with its content. Python caches bytecode where it reads. */
export function contentsOf(folder) {
  return fs.readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && !/__pycache__|\.git(\/|$)/.test(entry.parentPath))
    .map((entry) => {
      const path = join(entry.parentPath, entry.name);
      const content = entry.isSymbolicLink() ? fs.readlinkSync(path) : fs.readFileSync(path);
      return `${path} ${createHash("sha1").update(content).digest("hex")}`;
    }).sort();
}

/**
 * The user's own files pass the check. In a worktree the child breaks them, and mends them in a fix
 * round: the check must fail, then pass, and leave the `untouched` folders as they were.
 */
export async function assertChecksTheCopy(
  box,
  { verify, bug, fix, failure, args = [], untouched },
) {
  sh(box, verify);
  const folders = [box.project, ...untouched ?? []];
  const before = folders.map(contentsOf);
  childWrites(box, bug, fix);
  const launched = box.launches.length;
  const result = await box.task("codex", [
    "--worktree",
    "--verify",
    verify,
    "--fix-rounds",
    "1",
    ...args,
  ]);
  assert.deepEqual([result.check.state, result.verify.rounds, result.warnings], ["passed", 1, []]);
  assert.match(box.launches[launched + 1].prompt, failure);
  assert.deepEqual([result.changed_files, result.check.outside_work], [Object.keys(fix), []]);
  assert.equal((await box.run(["discard", result.id])).code, 0);
  assert.deepEqual(folders.map(contentsOf), before);
  return result;
}
