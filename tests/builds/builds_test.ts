/** Needs the files in dist/; `deno task test:builds` makes them first. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { PERMISSION_FLAGS } from "../../lib/permissions.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { VERSION } from "../../lib/version.ts";
import { BUNDLE } from "../../scripts/bundle.ts";
import { compile, executableName, HOST } from "../../scripts/compile.ts";
import { DIST, installPackage, ROOT } from "../../scripts/tools.ts";
import { checkInstalled } from "../support/installed.ts";
import { startMockModel } from "../support/mock-model.ts";
import { SKILLS_CLI, useRealCli } from "../support/real-clis.ts";
import { exists, read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

function formatOf(bytes) {
  if (bytes.toString("latin1", 0, 4) === "\x7fELF") {
    return `linux-${{ 62: "x64", 183: "arm64" }[bytes.readUInt16LE(18)]}`;
  }
  if (bytes.readUInt32LE(0) === 0xfeedfacf) return `darwin-${{ 7: "x64", 12: "arm64" }[bytes[4]]}`;
  const machine = bytes.readUInt16LE(bytes.readUInt32LE(0x3c) + 4);
  return `windows-${{ 0x8664: "x64", 0xaa64: "arm64" }[machine]}`;
}

/** How many pages of a Mach-O file differ from the hashes in its signature, and how many it has. */
function checkSignature(bytes) {
  let command = 32;
  while (bytes.readUInt32LE(command) !== 0x1d) command += bytes.readUInt32LE(command + 4);
  const signature = bytes.subarray(bytes.readUInt32LE(command + 8));
  const directory = signature.subarray(signature.readUInt32BE(16));
  const [hashes, pages, end] = [16, 28, 32].map((offset) => directory.readUInt32BE(offset));
  const size = 2 ** directory[39];
  const wrong = Array.from({ length: pages }, (_, page) => page).filter((page) =>
    !createHash("sha256").update(bytes.subarray(page * size, Math.min((page + 1) * size, end)))
      .digest().equals(directory.subarray(hashes + 32 * page, hashes + 32 * (page + 1)))
  );
  return { wrong: wrong.length, pages };
}

test("a Mac's executable has a valid signature, or is not produced", async () => {
  const { wrong, pages } = checkSignature(
    fs.readFileSync(join(DIST, executableName("darwin-arm64"))),
  );
  assert.deepEqual([wrong, pages > 1000], [0, true]);
  assert.ok(!exists(DIST, executableName("darwin-x64")));
  await assert.rejects(compile("bun", ["darwin-x64"]), /--runtime deno/);
});

test("five executables have their system's format and their checksum", () => {
  const lines = read(DIST, "SHA256SUMS").trim().split("\n").map((line) => line.split("  "));
  assert.equal(lines.length, 5);
  for (const [sum, name] of lines) {
    const bytes = fs.readFileSync(join(DIST, name));
    assert.equal(executableName(formatOf(bytes)), name);
    assert.equal(createHash("sha256").update(bytes).digest("hex"), sum);
  }
});

test("deno compile takes our flags, and a failed download names the other way", (box) => {
  const withDeno = (env) =>
    spawnSync(Deno.execPath(), ["task", "compile", "--out", box.home], {
      cwd: ROOT,
      env: { ...process.env, ...env },
      encoding: "utf8",
    });
  // The file does not run, since `deno` only stands in for the runtime.
  assert.equal(withDeno({ DENORT_BIN: Deno.execPath() }).status, 0);
  assert.ok(exists(box.home, executableName(HOST)));
  const failed = withDeno({ DENORT_BIN: join(box.home, "absent") });
  assert.deepEqual([failed.status, /--runtime bun/.test(failed.stderr)], [1, true]);
});

test("the bundle runs on Deno with an empty cache", (box) => {
  const copy = join(box.home, "bundle.mjs");
  fs.copyFileSync(BUNDLE, copy);
  return checkInstalled(box, [Deno.execPath(), "run", ...PERMISSION_FLAGS, copy], {
    DENO_DIR: box.folder("cache"),
  });
});

test("the bundle holds no library's code that only a late module needs", () => {
  assert.doesNotMatch(read(BUNDLE), /StdioServerTransport already started|must NOT have/);
  assert.match(read(DIST, "THIRD-PARTY-LICENSES.md"), /^## @modelcontextprotocol\/server/m);
  assert.match(read(DIST, "THIRD-PARTY-LICENSES.md"), /^## temporal-polyfill/m);
});

test("the npm tarball installs a harness-subagent command", async (box) => {
  box.link("node", findProgram("node"));
  const tarball = join(DIST, `harness-subagent-${VERSION}.tgz`);
  const install = await box.run(["install", "-g", "--offline", "--prefix", box.root, tarball], {
    command: [findProgram("npm")],
  });
  assert.equal(install.code, 0, install.stderr);
  await checkInstalled(box, [join(box.bin, "harness-subagent")]);
  box.stub("codex", (cli) => (cli.init(), cli.fail("broke")));
  const failed = await box.task("codex", [], 1, { command: [join(box.bin, "harness-subagent")] });
  assert.equal(failed.resume_command, `harness-subagent resume ${failed.id}`);
});

const node22 = process.env.HARNESS_SUBAGENT_TEST_NODE22;

test("skills add installs a skill that runs, and that Claude Code answers to", async (box) => {
  const skills = join(installPackage(SKILLS_CLI), ".bin", "skills");
  const args = [
    "add",
    pathToFileURL(ROOT).href,
    "--skill",
    "harness-subagent",
    "--agent",
    "claude-code",
    "--global",
    "--yes",
  ];
  const added = await box.run(args, { command: [node22, skills], env: { DISABLE_TELEMETRY: "1" } });
  assert.equal(added.code, 0, added.stdout + added.stderr);
  const main = join(box.home, ".claude", "skills", "harness-subagent", "main.ts");
  const files = () => fs.readdirSync(dirname(main), { recursive: true });
  const before = files();
  await checkInstalled(box, [Deno.execPath(), "run", "-q", "-P", main]);
  assert.deepEqual(files(), before);

  const model = startMockModel();
  useRealCli(box, "claude", model);
  await box.run(["-p"], {
    command: [join(box.bin, "claude")],
    input: "/harness-subagent ask Astra",
  });
  await model.close();
  assert.match(model.requests[0], /--worktree/);
}, !node22 && "HARNESS_SUBAGENT_TEST_NODE22 names no Node 22, which the skills CLI needs");
