/** `deno task test`: every test of the source that needs no real CLI. */
import { printTotals, runSuite } from "./counting.ts";

const MODULES = ["text", "system", "registry", "capture", "lifecycle", "work", "check", "health"];

runSuite("modules, project and end to end", {
  paths: [...MODULES, "mcp", "project", "e2e"].map((folder) => `tests/${folder}`),
});
printTotals();
