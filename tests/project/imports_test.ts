import assert from "node:assert/strict";
import fs from "node:fs";
import { join, posix } from "node:path";
import { testsOf } from "../support/module-test.ts";
import { read, ROOT } from "../support/sandbox.ts";

const test = testsOf("registry");

// In the bundle, modules that import each other wait for each other for ever.
test("no module imports itself through others", () => {
  const importsOf = (path) =>
    Array.from(
      read(ROOT, "lib", path).matchAll(/^(?:import|export) (?!type )[^;]*?from "(\.[^"]*)"/gm),
      ([, target]) => posix.join(posix.dirname(path), target),
    );
  const cleared = new Set();
  const visit = (path, chain) => {
    assert.ok(!chain.includes(path), [...chain, path].join(" → "));
    if (cleared.has(path)) return;
    for (const target of importsOf(path)) visit(target, [...chain, path]);
    cleared.add(path);
  };
  for (const path of fs.readdirSync(join(ROOT, "lib"), { recursive: true })) {
    if (path.endsWith(".ts")) visit(path.replaceAll("\\", "/"), []);
  }
  assert.ok(cleared.size > 100);
});
