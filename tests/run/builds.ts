/** `deno task test:builds`: builds everything, and runs the end-to-end tests on the builds. */
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { BUNDLE } from "../../scripts/bundle.ts";
import { executableName, HOST } from "../../scripts/compile.ts";
import { DIST, installPackage, mustRun, offline } from "../../scripts/tools.ts";
import { installCli, SKILLS_CLI } from "../support/real-clis.ts";
import { printTotals, runSuite } from "./counting.ts";

mustRun([Deno.execPath(), "task", "bundle"]);
mustRun([Deno.execPath(), "task", "compile", "--runtime", "bun"]);
installPackage(SKILLS_CLI);
for (const name of ["claude", "copilot"]) installCli(name);
runSuite("first installs, from the registry", { paths: ["tests/install"] });
runSuite("the builds and their installation", { paths: ["tests/builds"], wrap: offline });

// Each is copied out alone, to show that it needs no file beside it.
for (
  const [title, file, runtime] of [
    ["the bundle under Node", BUNDLE, [findProgram("node")]],
    ["the executable", join(DIST, executableName(HOST)), []],
  ]
) {
  const folder = Deno.makeTempDirSync();
  const copy = join(folder, file.slice(DIST.length));
  fs.copyFileSync(file, copy);
  runSuite(title, { paths: ["tests/e2e"], command: [...runtime, copy] });
  fs.rmSync(folder, { recursive: true });
}
printTotals();
