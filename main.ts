import process from "node:process";
import { runCommandLine } from "./lib/cli/index.ts";
import { thisProcess } from "./lib/cli/terminal.ts";

process.exitCode = await runCommandLine(process.argv.slice(2), thisProcess);
