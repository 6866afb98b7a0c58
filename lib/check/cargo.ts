/** cargo names what it builds after the package, so two checkouts that share a folder overwrite it. */
import { dirname, isAbsolute, join, resolve } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod/mini";
import { orUndefined } from "../errors.ts";
import { readOrEmpty } from "../system/files.ts";
import { type Environment, pathWithin, userHome } from "../system/platform.ts";
import { type Copy, counterpartOf, sideFolderOf } from "./copy.ts";

const FOLDERS = [
  { key: "target-dir", names: ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"] },
  { key: "build-dir", names: ["CARGO_BUILD_BUILD_DIR"] },
] as const;

const configSchema = z.object({ build: z.record(z.string(), z.unknown()) });

/** The variables that make cargo build elsewhere, if its folders are not the copy's own anyway. */
export function cargoVariables(
  copy: Copy,
  folder: string,
  env: Environment,
): Record<string, string> {
  const configs = configsFor(folder, env);
  return Object.fromEntries(FOLDERS.flatMap(({ key, names }) => {
    const named = names.map((name) => env[name]).find(Boolean);
    const config = configs.find(({ build }) => typeof build[key] === "string");
    const value = named ?? config?.build[key];
    if (typeof value !== "string") return [];
    const path = resolve(named || !config ? folder : config.base, value);
    const isOwn = !isAbsolute(value) && pathWithin(copy.from, path) !== undefined &&
      (named || pathWithin(copy.from, config?.base ?? "") !== undefined);
    if (isOwn) return [];
    return [[names[0], counterpartOf(copy, path) ?? join(sideFolderOf(copy), `cargo-${key}`)]];
  }));
}

/** Nearest first, as cargo reads them. Each one's paths start at `base`. */
function configsFor(
  folder: string,
  env: Environment,
): { base: string; build: Record<string, unknown> }[] {
  const homes = [join(folder, ".cargo")];
  for (let above = folder; above !== dirname(above);) {
    homes.push(join(above = dirname(above), ".cargo"));
  }
  homes.push(env.CARGO_HOME ?? join(userHome(env) ?? folder, ".cargo"));
  return homes.flatMap((home) => {
    const text = readOrEmpty(join(home, "config")) || readOrEmpty(join(home, "config.toml"));
    // cargo itself refuses a file that it cannot read.
    const config = text && orUndefined(() => configSchema.parse(parse(text)));
    return config ? { base: dirname(home), build: config.build } : [];
  });
}
