/**
 * `deno task test [--source] [PATH…]`: every test that needs no real CLI and no set-up of its own.
 * Tests that start the product drive an executable built for the purpose, which starts in a fifth
 * of the source's time. With `--source` they drive the source.
 */
import fs from "node:fs";
import { join } from "node:path";
import { BUN_TARGETS, compileWithBun, HOST } from "../../scripts/compile.ts";
import { ROOT } from "../../scripts/tools.ts";
import { printTotals, runSuite } from "./counting.ts";

/** These folders have tasks of their own. */
const ELSEWHERE = ["builds", "install", "macos", "real", "toolchains"];

const given = Deno.args.filter((arg) => arg !== "--source");
const folders = fs.readdirSync(join(ROOT, "tests"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && !ELSEWHERE.includes(entry.name))
  .map(({ name }) => `tests/${name}`);
const paths = given.length === 0 || given[0] === "--filter" ? [...folders, ...given] : given;
const folder = fs.realpathSync(Deno.makeTempDirSync());
try {
  const usesSource = Deno.args.includes("--source") || !BUN_TARGETS.includes(HOST);
  const command = usesSource ? undefined : [await compileWithBun(HOST, folder)];
  await runSuite(`all tests, on the ${usesSource ? "source" : "executable"}`, {
    paths,
    command,
    jobs: 6,
  });
} finally {
  fs.rmSync(folder, { recursive: true });
}
printTotals();
