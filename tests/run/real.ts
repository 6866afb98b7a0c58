/** `deno task test:real [PATH…]`: installs the real CLIs, and runs them against a scripted model. */
import { installPackage, offline } from "../../scripts/tools.ts";
import { installCli, PACKAGE_WITH_TESTS, PINNED } from "../support/real-clis.ts";
import { isWindows } from "../support/sandbox.ts";
import { printTotals, runSuite } from "./counting.ts";

if (!isWindows) Object.keys(PINNED).forEach(installCli);
for (const spec of PACKAGE_WITH_TESTS) installPackage(spec);
await runSuite("the real CLIs, with a scripted model", {
  paths: Deno.args.length > 0 ? Deno.args : ["tests/real"],
  wrap: offline,
});
printTotals();
