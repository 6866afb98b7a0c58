import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read } from "../support/sandbox.ts";
import { assertChecksTheCopy, childWrites, sh, toolTest } from "./tools.ts";

toolTest("cargo: a shared target folder keeps the user's build", async (box) => {
  const main = (value) =>
    `fn total() -> i32 { ${value} }\nfn main() { println!("{}", total()) }\n` +
    "#[test]\nfn sums() { assert!(total() > 0) }\n";
  const shared = box.folder("target");
  fs.writeFileSync(
    join(box.folder("home", ".cargo"), "config.toml"),
    `build.target-dir = "${shared}"`,
  );
  box.repository({
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/main.rs": main(3),
  });
  await assertChecksTheCopy(box, {
    verify: "cargo test -q && cargo build -q",
    bug: { "src/main.rs": main(0) },
    fix: { "src/main.rs": main(4) },
    failure: /assertion failed: total\(\) > 0/,
    untouched: [shared],
  });
  assert.equal(sh(box, "cargo run -q"), "3");
});

toolTest("Go: GOWORK names the project's workspace", async (box) => {
  const code = (value) => `package sum\n\nfunc Total() int { return ${value} }\n`;
  box.repository({
    "go.work": "go 1.21\nuse ./sum\n",
    "sum/go.mod": "module shop/sum\ngo 1.21\n",
    "sum/sum.go": code(3),
    "sum/sum_test.go":
      'package sum\nimport "testing"\nfunc TestTotal(t *testing.T) { if Total() != 3 { t.Fail() } }\n',
  });
  box.env.GOWORK = join(box.project, "go.work");
  await assertChecksTheCopy(box, {
    verify: "go test -vet=off shop/sum",
    bug: { "sum/sum.go": code(4) },
    fix: { "sum/sum.go": code("1 + 2") },
    failure: /--- FAIL: TestTotal/,
  });
});

toolTest("make: a build folder that comes along is as stale as it was", async (box) => {
  const code = (value) => `int main(void) { return ${value}; }\n`;
  box.repository({
    ".gitignore": "build\n",
    ".worktreeinclude": "build\n",
    Makefile:
      "check: build/app\n\tbuild/app\nbuild/app: app.c\n\tmkdir -p build && cc -o $@ app.c\n",
    "app.c": code(0),
  });
  const story = { bug: { "app.c": code(7) }, fix: { "app.c": code("1 - 1") }, failure: /Error 7/ };
  await assertChecksTheCopy(box, { ...story, verify: "make" });

  fs.utimesSync(join(box.project, "build", "app"), 1e9, 1e9);
  box.write("app.c", code(7));
  childWrites(box, { README: "" });
  assert.match(
    (await box.task("codex", ["--worktree", "--verify", "make"], 1)).evidence,
    /Error 7/,
  );
});

toolTest("pnpm: a workspace's packages and programs are the copy's", async (box) => {
  const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", ...more });
  const code = (value) => `exports.total = ${value};\n`;
  box.repository({
    ".gitignore": "node_modules\n",
    "package.json": manifest("shop"),
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/sum/package.json": manifest("sum", { bin: { "check-sum": "check.js" } }),
    "packages/sum/index.js": code(3),
    "packages/sum/check.js": '#!/usr/bin/env node\nrequire(process.cwd() + "/app.js");\n',
    "packages/app/package.json": manifest("app", {
      dependencies: { sum: "workspace:*" },
      scripts: { test: "check-sum" },
    }),
    "packages/app/app.js": 'require("assert").equal(require("sum").total, 3);\n',
  });
  sh(box, "pnpm install");
  const story = {
    verify: "pnpm -r test",
    bug: { "packages/sum/index.js": code(4) },
    fix: { "packages/sum/index.js": code("1 + 2") },
    failure: /4 == 3/,
  };
  await assertChecksTheCopy(box, story);
  await assertChecksTheCopy(box, { ...story, args: ["--setup", "pnpm install"] });

  // pnpm writes the folder of the packages that it hoists into each program's shim.
  const verify = "grep NODE_PATH= packages/app/node_modules/.bin/check-sum";
  const { run, worktree } = await box.task("codex", ["--worktree", "--verify", verify]);
  assert.ok(read(run, "verify.log").includes(`"${worktree.path}/node_modules/.pnpm`));
});

toolTest(
  "npm test: a pass that needs a deleted test, a skipped one or a gutted script says so",
  async (box) => {
    const manifest = (test, more) => JSON.stringify({ scripts: { test }, ...more });
    const test =
      'require("node:test").test("sums", () => require("assert").equal(require("../sum"), 3));\n';
    box.repository({
      "package.json": manifest("node --test"),
      "sum.js": "module.exports = 4;\n",
      "test/sum.test.js": test,
      "test/other.test.js": "",
    });
    const run = (check, code) => box.task("codex", ["--worktree", "--verify", check], code);
    for (
      const files of [
        { "test/sum.test.js": null },
        { "test/sum.test.js": test.replace(".test(", ".skip(") },
        { "package.json": manifest("echo ok") },
      ]
    ) {
      childWrites(box, files);
      const { verify, check } = await run("npm test");
      assert.deepEqual(verify.original_tests, { paths: Object.keys(files), exit_code: 1 });
      assert.match(check.detail, /sums/);
    }
    childWrites(box, { "package.json": manifest("node --test", { version: "2.0.0" }) });
    assert.equal((await run("npm test 2>&1 | tail -20", 1)).check.state, "failed");
  },
);
