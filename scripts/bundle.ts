/**
 * `deno task bundle`: one JavaScript file for Deno and Node, and an npm tarball of it. npm runs it
 * with `--no-pack` when it installs from a git URL.
 */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { PRODUCT } from "../lib/version.ts";
import { importMapWithStandIns } from "./late-modules.ts";
import { DIST, mustRun, ROOT } from "./tools.ts";

export const BUNDLE = join(DIST, `${PRODUCT}.mjs`);
const LICENCES = join(DIST, "THIRD-PARTY-LICENSES.md");

export async function bundle(): Promise<void> {
  await bundleTo(BUNDLE);
  writeLicences();
}

export async function bundleTo(file: string): Promise<void> {
  const folder = Deno.makeTempDirSync();
  try {
    const how = ["--quiet", "--minify", "--import-map", await importMapWithStandIns(folder)];
    mustRun([Deno.execPath(), "bundle", ...how, "--output", file, "main.ts"]);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
  fs.writeFileSync(file, `#!/usr/bin/env node\n${fs.readFileSync(file, "utf8")}`);
  fs.chmodSync(file, 0o755);
}

/** The licences of the packages in the bundle, which ask to travel with it. */
function writeLicences(): void {
  const info = execFileSync(Deno.execPath(), ["info", "--json", "main.ts"], {
    cwd: ROOT,
    encoding: "utf8",
    maxBuffer: Infinity,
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

if (import.meta.main) {
  await bundle();
  if (!Deno.args.includes("--no-pack")) {
    mustRun(["npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", DIST]);
  }
}
