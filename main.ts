import process from "node:process";
import { runCommand } from "./lib/commands/index.ts";
import { CommandError, EXIT, messageOf } from "./lib/errors.ts";
import { printProgress } from "./lib/output/print.ts";
import { printable } from "./lib/text/display.ts";
import { PRODUCT } from "./lib/version.ts";

process.exitCode = await runCommand(process.argv.slice(2)).catch((error) => {
  printProgress(`${PRODUCT}: ${printable(messageOf(error))}`);
  return error instanceof CommandError ? error.exitCode : EXIT.failed;
});
