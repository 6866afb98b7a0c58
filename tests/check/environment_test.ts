import assert from "node:assert/strict";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { inCopy, prepareCopy } from "../../lib/check/copy-environment.ts";
import { findUnreachable } from "../../lib/check/unreachable.ts";
import { NEEDS, test } from "../support/test.ts";

/** A project with `src` and an ignored `data`, and a copy with `src`. */
function copyIn(box) {
  box.write("src/a", "");
  box.write("data/db", "");
  const to = box.folder("copies", "tree");
  fs.cpSync(join(box.project, "src"), join(to, "src"), { recursive: true });
  return { from: box.project, to };
}

async function environmentOf(box, copy, variables) {
  const env = { ...box.env, ...variables };
  const left = await prepareCopy({ copy, folder: copy.from, commands: [], env });
  return { left, env: inCopy(env, copy) };
}

test(
  "variables lead into the copy where it has the path, and the others are named",
  async (box) => {
    const copy = copyIn(box);
    box.repository({ ".gitignore": "data\n" });
    const valuesFor = (root) => ({
      PATH: [join(root, "src"), box.bin].join(delimiter),
      ROOT: root,
      SLASHED: `${root}/src/`,
      NOT_YET: join(root, "build"),
      DATABASE_URL: `sqlite:///${root}/src/a?mode=ro`,
      NODE_OPTIONS: `--require "${root}/src/a" --import=${root}/src/a`,
    });
    const others = {
      DATA: join(copy.from, "data"),
      SIBLING: `${copy.from}-2/src`,
      OLDPWD: copy.from,
      HARNESS_SUBAGENT_HOME: join(copy.from, "state"),
    };
    fs.symlinkSync(copy.from, join(box.root, "alias"));
    const LINKED = join(box.root, "alias", "src");
    const { left, env } = await environmentOf(box, copy, {
      ...valuesFor(copy.from),
      ...others,
      LINKED,
    });
    assert.deepEqual(env, {
      ...box.env,
      ...valuesFor(copy.to),
      ...others,
      LINKED: `${copy.to}/src`,
    });
    assert.deepEqual(left, ["DATA"]);
  },
  NEEDS.posix,
);

test("a folder that the work has deleted does not lead back to the project's", async (box) => {
  const copy = copyIn(box);
  box.repository({ ".gitignore": "data\n" });
  fs.rmSync(join(copy.to, "src"), { recursive: true });
  const variables = { PYTHONPATH: join(copy.from, "src"), DATA: join(copy.from, "data") };
  const { left, env } = await environmentOf(box, copy, variables);
  assert.deepEqual([env.PYTHONPATH, env.DATA, left], [join(copy.to, "src"), variables.DATA, [
    "DATA",
  ]]);
}, NEEDS.git);

test("a program that is a link into the project is named", async (box) => {
  const copy = copyIn(box);
  fs.chmodSync(join(copy.from, "src", "a"), 0o755);
  box.link("shop", join(copy.from, "src", "a"));
  const use = { copy, folder: copy.from, commands: ["ls && shop --test"], env: box.env };
  assert.deepEqual(await prepareCopy(use), ["the program shop"]);
}, NEEDS.posix);

test("cargo builds elsewhere only if its folder would be shared", async (box) => {
  const copy = copyIn(box);
  box.repository({ ".gitignore": "data\n" });
  const targetWith = async (variables) =>
    (await environmentOf(box, copy, variables)).env.CARGO_TARGET_DIR;
  const own = join(`${copy.to}.environment`, "cargo-target-dir");
  assert.equal(await targetWith({}), undefined);
  assert.equal(await targetWith({ CARGO_TARGET_DIR: "out" }), "out");
  assert.equal(await targetWith({ CARGO_TARGET_DIR: box.home }), own);
  assert.equal(
    await targetWith({ CARGO_TARGET_DIR: join(copy.from, "data") }),
    join(copy.to, "data"),
  );
  fs.writeFileSync(join(box.folder("home", ".cargo"), "config.toml"), 'build.target-dir = "all"');
  assert.equal(await targetWith({}), own);
  box.write(".cargo/config.toml", 'build.target-dir = "out"');
  assert.equal(await targetWith({}), undefined);
}, NEEDS.git);

test("dependencies and links outside the repository are found, and no others", (box) => {
  const copy = copyIn(box);
  ["sibling", "assets"].forEach((name) => box.folder(name));
  const dependencies = { a: "file:../../sibling", b: "file:../src", c: "file:../../nowhere" };
  fs.writeFileSync(join(copy.to, "src", "package.json"), JSON.stringify({ dependencies }));
  fs.symlinkSync("../assets", join(copy.to, "assets"));
  assert.deepEqual(findUnreachable(copy, "make -C ../sibling", copy.to), [
    "../sibling (in the command)",
    "../assets (the link assets)",
    "../../sibling (in src/package.json)",
  ]);
}, NEEDS.posix);
