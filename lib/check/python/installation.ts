/** Reads a Python installation: a virtual environment, or an interpreter that has none. */
import fs from "node:fs";
import { isAbsolute, join } from "node:path";
import * as z from "zod/mini";
import { namesIn, readOrEmpty } from "../../system/files.ts";
import { isWindows } from "../../system/platform.ts";

export const SCRIPTS = isWindows ? "Scripts" : "bin";
/** The modules with which setuptools, hatch, pdm and meson find an editable package. */
export const FINDER = /^_.*editable.*\.py$/;

export const installationSchema = z.object({
  prefix: z.string(),
  /** Set unless it is a virtual environment. */
  interpreter: z.optional(z.string()),
  /** Where its packages and its scripts are, in the order in which they are searched. */
  sites: z.array(z.string()),
  scripts: z.array(z.string()),
});
export type Installation = z.infer<typeof installationSchema>;

export function isVirtualEnvironment(folder: string): boolean {
  return fs.existsSync(join(folder, "pyvenv.cfg"));
}

export function virtualEnvironmentAt(prefix: string): Installation {
  const libraries = isWindows
    ? [join(prefix, "Lib")]
    : namesIn(join(prefix, "lib")).sort().map((name) => join(prefix, "lib", name));
  const sites = libraries.map((library) => join(library, "site-packages"))
    .filter((site) => fs.existsSync(site));
  return { prefix, sites, scripts: [join(prefix, SCRIPTS)] };
}

/** Where its editable installs lead: to a folder of packages, or to one package. */
export function editablesOf({ sites }: Installation): string[] {
  return sites.flatMap((site) =>
    namesIn(site).flatMap((name) => {
      if (name.endsWith(".pth")) return readOrEmpty(join(site, name)).split(/\r?\n/);
      if (!FINDER.test(name)) return [];
      const strings = readOrEmpty(join(site, name)).matchAll(/['"]([^'"\n]*[\\/][^'"\n]*)['"]/g);
      return Array.from(strings, ([, path = ""]) => path.replaceAll("\\\\", "\\"));
    })
  ).filter((path) => isAbsolute(path) && !/[\\/](site|dist)-packages$/.test(path));
}
