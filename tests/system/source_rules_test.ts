/** Rules for faults that no test on Linux would show. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read, ROOT } from "../support/sandbox.ts";

const matching = (pattern) =>
  fs.readdirSync(join(ROOT, "lib"), { recursive: true })
    .filter((path) => path.endsWith(".ts") && pattern.test(read(ROOT, "lib", path)))
    .map((path) => path.replaceAll("\\", "/"));

Deno.test("paths are resolved by realPath, which gives a Mac's stored letter case", () => {
  assert.deepEqual(matching(/\b(realpathSync|(fs|promises)\.realpath)\(/), ["system/files.ts"]);
});

Deno.test("no module awaits as it loads, which can hang the bundle", () => {
  assert.deepEqual(matching(/^(await|(export )?(const|let) (?!.*\basync\b).*\bawait) /m), []);
});
