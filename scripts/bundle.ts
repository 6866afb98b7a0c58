/** `deno task bundle`: one JavaScript file for Deno and Node, and an npm tarball of it. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { PRODUCT, VERSION } from "../lib/version.ts";
import { CACHE, DIST, mustRun, ROOT } from "./tools.ts";

export const BUNDLE = join(DIST, `${PRODUCT}.mjs`);
const LICENCES = join(DIST, "THIRD-PARTY-LICENSES.md");

export function bundle(): void {
  mustRun([Deno.execPath(), "bundle", "--quiet", "--minify", "--output", BUNDLE, "main.ts"]);
  fs.writeFileSync(BUNDLE, `#!/usr/bin/env node\n${fs.readFileSync(BUNDLE, "utf8")}`);
  fs.chmodSync(BUNDLE, 0o755);
  writeLicences();
}

/** The licences of the packages in the bundle, which ask to travel with it. */
function writeLicences(): void {
  const info = execFileSync(Deno.execPath(), ["info", "--json", "main.ts"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  const { npmPackages } = z.object({
    npmPackages: z.record(z.string(), z.object({ localPath: z.string() })),
  }).parse(JSON.parse(info));
  const texts = Object.entries(npmPackages).map(([name, { localPath }]) => {
    const file = fs.readdirSync(localPath).find((each) => /^licen[cs]e/i.test(each));
    return `## ${name}\n\n${
      file ? fs.readFileSync(join(localPath, file), "utf8") : "See its package.json."
    }`;
  });
  fs.writeFileSync(LICENCES, texts.join("\n\n"));
}

function pack(): void {
  const folder = join(CACHE, "package");
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  for (const file of [BUNDLE, LICENCES]) fs.copyFileSync(file, join(folder, basename(file)));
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
