/** `deno task test`: every test of the source, the real CLIs included. */
import { installPackage, offline } from "../../scripts/tools.ts";
import { installCli, PACKAGE_WITH_TESTS, PINNED } from "../support/real-clis.ts";
import { isWindows } from "../support/sandbox.ts";
import { printTotals, runSuite } from "./counting.ts";

const MODULES = ["text", "system", "registry", "capture", "lifecycle", "workspace", "health"];

runSuite("modules, project and end to end", {
  paths: [...MODULES, "mcp", "project", "e2e"].map((folder) => `tests/${folder}`),
});
if (!isWindows) Object.keys(PINNED).forEach(installCli);
for (const spec of PACKAGE_WITH_TESTS) installPackage(spec);
runSuite("the real CLIs, with a scripted model", { paths: ["tests/real"], wrap: offline });
printTotals();
