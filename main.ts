import process from "node:process";
import { readCall } from "./lib/cli/index.ts";
import { printProgress } from "./lib/cli/print.ts";
import { CommandError, EXIT, explain } from "./lib/errors.ts";
import { keepOnly } from "./lib/permissions.ts";
import { SHELL } from "./lib/reply/lines.ts";
import { printable } from "./lib/text/display.ts";
import { PRODUCT } from "./lib/version.ts";

try {
  const call = await readCall(process.argv.slice(2));
  keepOnly(...call.needs);
  process.exitCode = await call.run();
} catch (error) {
  printProgress(`${PRODUCT}: ${printable(explain(error).render(SHELL))}`);
  process.exitCode = error instanceof CommandError ? error.exitCode : EXIT.failed;
}
