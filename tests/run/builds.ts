/** `deno task test:builds`: builds everything, and runs the tests that can differ by build. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { BUNDLE } from "../../scripts/bundle.ts";
import { installPackage, mustRun, offline } from "../../scripts/tools.ts";
import { installCli, SKILLS_CLI } from "../support/real-clis.ts";
import { printTotals, runSuite } from "./counting.ts";
import { DIFFER_BY_PERMISSIONS, DIFFER_BY_RUNTIME } from "./selections.ts";

mustRun([Deno.execPath(), "task", "bundle"]);
mustRun([Deno.execPath(), "task", "compile", "--runtime", "bun"]);
installPackage(SKILLS_CLI);
for (const name of ["claude", "copilot"]) installCli(name);
await runSuite("first installs, from the registry", { paths: ["tests/install"] });
await runSuite("the builds and their installation", { paths: ["tests/builds"], wrap: offline });

await runSuite("the source on Deno", { paths: [...DIFFER_BY_RUNTIME, ...DIFFER_BY_PERMISSIONS] });

// It is copied out alone, to show that it needs no file beside it.
const folder = Deno.makeTempDirSync();
const copy = join(folder, basename(BUNDLE));
fs.copyFileSync(BUNDLE, copy);
await runSuite("the bundle on Node", {
  paths: DIFFER_BY_RUNTIME,
  command: [findProgram("node"), copy],
});
fs.rmSync(folder, { recursive: true });
printTotals();
