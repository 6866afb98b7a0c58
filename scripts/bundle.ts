/** `deno task bundle`: one JavaScript file for Deno and Node, and an npm tarball of it. */
import fs from "node:fs";
import { join } from "node:path";
import { PRODUCT, VERSION } from "../lib/version.ts";
import { CACHE, DIST, mustRun, ROOT } from "./tools.ts";

export const BUNDLE = join(DIST, `${PRODUCT}.mjs`);

export function bundle(): void {
  mustRun([Deno.execPath(), "bundle", "--quiet", "--minify", "--output", BUNDLE, "main.ts"]);
  fs.writeFileSync(BUNDLE, `#!/usr/bin/env node\n${fs.readFileSync(BUNDLE, "utf8")}`);
  fs.chmodSync(BUNDLE, 0o755);
}

function pack(): void {
  const folder = join(CACHE, "package");
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(BUNDLE, join(folder, `${PRODUCT}.mjs`));
  for (const name of ["README.md", "CHANGELOG.md", "LICENSE", "references"]) {
    fs.cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  }
  const manifest = {
    name: PRODUCT,
    version: VERSION,
    description: "Hand one bounded task to another vendor's coding CLI and get back a report",
    license: "MIT",
    bin: { [PRODUCT]: `${PRODUCT}.mjs` },
    engines: { node: ">=20" },
  };
  fs.writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  mustRun(["npm", "pack", "--loglevel=error", "--pack-destination", DIST], { cwd: folder });
}

if (import.meta.main) {
  bundle();
  pack();
}
