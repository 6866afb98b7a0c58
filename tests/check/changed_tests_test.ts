import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { findChangedTests } from "../../lib/check/changed-tests.ts";
import { test } from "../support/test.ts";

/** Each file is `[before, after]`, with `null` where it does not exist. */
function find(box, command, files, folder = "") {
  const changes = Object.entries(files).flatMap(([path, [before, after]]) => {
    if (after !== null) box.write(path, after);
    const kind = before === null ? "added" : after === null ? "deleted" : "changed";
    return before === after ? [] : { path, kind };
  });
  const originalOf = (path) => Promise.resolve(new TextEncoder().encode(files[path][0]));
  return findChangedTests({ command, root: box.project, folder, changes, originalOf });
}

const [EDITED, ADDED, DELETED] = [["a", "b"], [null, "b"], ["a", null]];
const json = (...values) => values.map((value) => JSON.stringify(value));

test("changed tests and runners' configuration count, and source does not", async (box) => {
  const counted = [
    ...["tests/data.json", "pkg/test_sum.py", "sum_test.go", "src/sum.test.tsx", "a/b.spec.js"],
    ...["src/__snapshots__/a.snap", "spec/a_spec.rb", "src/SumTest.java", "app/tests.py"],
    ...["conftest.py", "pytest.ini", "jest.config.mjs", ".mocharc.yml"],
  ];
  const others = ["src/contest.py", "src/latest.js", "attest/a.go", "Makefile", "tsconfig.json"];
  for (const change of [EDITED, DELETED]) {
    const files = Object.fromEntries([...counted, ...others].map((path) => [path, change]));
    assert.deepEqual((await find(box, "npm test", files)).paths, counted);
  }
  assert.deepEqual((await find(box, "make", { "tests/app/a.c": EDITED }, "tests/app")).paths, []);
});

test("new tests alone need no second check, and are left out of one", async (box) => {
  const added = { "tests/new.py": ADDED, "tests/named.py": ADDED, "check.sh": ADDED };
  const command = "sh check.sh && pytest tests/named.py::test_a";
  assert.deepEqual((await find(box, command, added)).paths, []);
  const { paths, whole } = await find(box, command, { ...added, "conftest.py": ADDED });
  assert.deepEqual([paths, whole], [["conftest.py"], ["tests/new.py", "conftest.py"]]);
});

test("a script that the check runs counts, and a file that it only inspects does not", async (box) => {
  const files = Object.fromEntries(
    ["ci/run", "web/all.js", "src/a.js", "Makefile", "tsconfig.json"].map((path) => [path, EDITED]),
  );
  files["package.json"] = json(
    ...Array(2).fill({ scripts: { a: "npm run b", b: "tsc && ./ci/run" } }),
  );
  const cases = {
    "CI=1 timeout 5m bash -e ./ci/run src/a.js": ["ci/run"],
    "(cd web && node all.js) | cat": ["web/all.js"],
    "eslint src/a.js && grep -q x src/a.js": [],
    "make -j2 check": ["Makefile"],
    "npm run a": ["ci/run", "tsconfig.json"],
  };
  for (const [command, paths] of Object.entries(cases)) {
    assert.deepEqual((await find(box, command, files)).paths, paths, command);
  }
});

test("a script counts if a rule of the Makefile that the check reaches runs it", async (box) => {
  const Makefile = Array(2).fill("all:\n\tsh gen.sh\ntest: lint\n\t@sh ci.sh\nlint:\n\t./lint\n");
  const files = { Makefile, "gen.sh": EDITED, "ci.sh": EDITED, lint: EDITED };
  assert.deepEqual((await find(box, "make test", files)).paths, ["ci.sh", "lint"]);
  assert.deepEqual((await find(box, "make -j2", files)).paths, ["gen.sh"]);
});

test("of a manifest, only what is about the check is taken back", async (box) => {
  const before = { scripts: { test: "jest", start: "a" } };
  const work = { type: "module", dependencies: { a: "1" }, scripts: { test: "jest", start: "b" } };
  const gutted = {
    ...work,
    jest: { roots: [] },
    scripts: { test: "true", pretest: "x", start: "b" },
  };
  assert.deepEqual((await find(box, "npm test", { "package.json": json(before, work) })).paths, []);
  const { parts } = await find(box, "npm t", { "package.json": json(before, gutted) });
  assert.deepEqual(JSON.parse(parts.get("package.json")), work);

  const [old, now] = ['[project]\nname = "a"\n', '[project]\nname = "b"\n'];
  assert.deepEqual((await find(box, "pytest", { "pyproject.toml": [old, now] })).paths, []);
  const deselected = `${now}[tool.pytest.ini_options]\naddopts = "-k nothing"\n`;
  const toml = await find(box, "pytest", { "pyproject.toml": [old, deselected] });
  const { project, tool } = parse(toml.parts.get("pyproject.toml"));
  assert.deepEqual([project.name, tool.pytest], ["b", undefined]);
});

test("the tests inside a Rust file are taken back, and its code is not", async (box) => {
  const tests = (body) => `#[cfg(test)]\nmod tests {\n    fn a() {\n        ${body}\n    }\n}\n`;
  const before = `fn old() {}\n${tests("assert!(x)")}`;
  const restored = async (after) =>
    (await find(box, "cargo test", { "src/lib.rs": [before, after] })).parts.get("src/lib.rs");
  const right = `fn new() {}\n${tests("assert!(x)")}`;
  assert.equal(await restored(right), undefined);
  assert.equal(await restored(`fn new() {}\n${tests("")}`), right);
  assert.equal(await restored("fn new() {}"), right);
  for (
    const old of ["#[cfg(test)]\nmod tests;\n", tests("a").replace("\n", "\n#[allow(unused)]\n")]
  ) {
    const { parts } = await find(box, "cargo test", { "src/lib.rs": [old, "fn new() {}"] });
    assert.equal(parts.get("src/lib.rs"), `fn new() {}\n${old}`);
  }
});
