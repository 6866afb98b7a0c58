/**
 * A runtime reads all of a bundle's code at every start, even what it never runs. So a large
 * library that one command needs goes into the bundle compressed, and is compiled on import.
 */
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { brotliCompressSync } from "node:zlib";
import * as z from "zod/mini";
import { mustRun, ROOT } from "./tools.ts";

/** Each only re-exports from libraries: any code of ours in it would be bundled twice. */
export const LATE_MODULES = [
  "lib/mcp/sdk.ts",
  "lib/bridge/sdk.ts",
  "lib/capture/schema-library.ts",
];

/** Writes a stand-in for each module into `folder`, and returns an import map that names them. */
export async function importMapWithStandIns(folder: string): Promise<string> {
  const { imports } = z.object({ imports: z.record(z.string(), z.string()) })
    .parse(JSON.parse(fs.readFileSync(join(ROOT, "deno.json"), "utf8")));
  // Unlike deno.json, a plain import map needs an entry for the files inside a package.
  for (const [name, specifier] of Object.entries(imports)) {
    imports[`${name}/`] = `${specifier.replace("npm:", "npm:/")}/`;
  }
  for (const [index, path] of LATE_MODULES.entries()) {
    const [url, file] = [pathToFileURL(join(ROOT, path)).href, join(folder, `${index}.mjs`)];
    mustRun([Deno.execPath(), "bundle", "-q", "--minify", "--format=cjs", "--output", file, path]);
    fs.writeFileSync(file, standIn(fs.readFileSync(file), Object.keys(await import(url))));
    imports[url] = pathToFileURL(file).href;
  }
  imports[pathToFileURL(join(ROOT, "lib/system/temporal.ts")).href] =
    imports["temporal-polyfill"] ?? "";
  const map = join(folder, "imports.json");
  fs.writeFileSync(map, JSON.stringify({ imports }));
  return map;
}

function standIn(code: Uint8Array, names: string[]): string {
  return `import { Buffer } from "node:buffer";
import { createRequire } from "node:module";
const packed = Buffer.from("${brotliCompressSync(code).toString("base64")}", "base64");
const load = createRequire(import.meta.url);
const made = { exports: {} };
const code = String(load("node:zlib").brotliDecompressSync(packed));
new Function("module", "require", code)(made, load);
export const { ${names.join(", ")} } = made.exports;
`;
}
