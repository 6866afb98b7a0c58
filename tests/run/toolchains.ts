/** `deno task test:toolchains`: checks in real Python, Go, Rust and pnpm projects. */
import { offline } from "../../scripts/tools.ts";
import { printTotals, runSuite } from "./counting.ts";

await runSuite("real toolchains", { paths: ["tests/toolchains"], wrap: offline });
printTotals();
