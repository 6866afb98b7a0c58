/** `deno task compile [--runtime deno|bun] [--target NAME]... [--out DIR]`: the executables. */
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { parseArgs } from "node:util";
import { messageOf } from "../lib/errors.ts";
import { PERMISSION_FLAGS } from "../lib/permissions.ts";
import { PRODUCT } from "../lib/version.ts";
import { BUNDLE, bundle, bundleTo } from "./bundle.ts";
import { CACHE, DIST, installPackage, mustRun, succeeds } from "./tools.ts";

const BUN = "bun@1.5.0";

/** Our names, which are also Bun's, and Deno's. */
const TARGETS = new Map([
  ["linux-x64", "x86_64-unknown-linux-gnu"],
  ["linux-arm64", "aarch64-unknown-linux-gnu"],
  ["darwin-x64", "x86_64-apple-darwin"],
  ["darwin-arm64", "aarch64-apple-darwin"],
  ["windows-x64", "x86_64-pc-windows-msvc"],
  ["windows-arm64", "aarch64-pc-windows-msvc"],
]);

/** Bun 1.5.0 leaves wrong page hashes in the signature of a darwin-x64 executable. */
export const BUN_TARGETS = [...TARGETS.keys()].filter((target) => target !== "darwin-x64");

export const HOST = `${Deno.build.os}-${process.arch}`;

export function executableName(target: string): string {
  return `${PRODUCT}-${target}${target.startsWith("windows") ? ".exe" : ""}`;
}

function withDeno(target: string, output: string): void {
  const flags = ["--quiet", "--no-config", "--no-check", "--no-prompt", ...PERMISSION_FLAGS];
  const where = ["--target", TARGETS.get(target) ?? "", "--output", output];
  if (succeeds([Deno.execPath(), "compile", ...flags, ...where, BUNDLE])) return;
  throw new Error(
    "deno compile failed. If it could not download its runtime, build from npm alone with: " +
      "deno task compile --runtime bun",
  );
}

export function bunProgram(): string {
  const packages = join(installPackage(BUN), "@oven");
  const [name = ""] = fs.readdirSync(packages).sort();
  return join(packages, name, "bin", process.platform === "win32" ? "bun.exe" : "bun");
}

function withBun(target: string, output: string, source = BUNDLE): void {
  // By default it would load these from the current directory, which is someone's project.
  const nothingLoaded = ["dotenv", "bunfig", "tsconfig", "package-json"]
    .map((kind) => `--no-compile-autoload-${kind}`);
  // Compiling start-up code that runs only once took a third of a spawn's processor time.
  const how = ["--compile", "--bytecode", "--format=esm", "--compile-jit-policy=16"];
  const where = [`--target=bun-${target}`, "--outfile", output];
  mustRun([bunProgram(), "build", ...how, ...nothingLoaded, ...where, source], { cwd: CACHE });
}

/** Builds one executable for the tests, and leaves `dist/` alone. Returns its path. */
export async function compileWithBun(target: string, folder: string): Promise<string> {
  const [source, output] = [join(folder, `${PRODUCT}.mjs`), join(folder, executableName(target))];
  await bundleTo(source);
  withBun(target, output, source);
  fs.rmSync(source);
  return output;
}

export async function compile(runtime: string, targets: string[], folder = DIST): Promise<void> {
  const build = new Map([["deno", withDeno], ["bun", withBun]]).get(runtime);
  if (!build) throw new Error(`unknown runtime "${runtime}": use deno or bun`);
  const unknown = targets.find((target) => !TARGETS.has(target));
  if (unknown) {
    throw new Error(`unknown target "${unknown}": use ${[...TARGETS.keys()].join(", ")}`);
  }
  const unsigned = runtime === "bun" && targets.find((target) => !BUN_TARGETS.includes(target));
  if (unsigned) throw new Error(`Bun signs ${unsigned} wrongly: build it with --runtime deno`);
  await bundle();
  fs.mkdirSync(folder, { recursive: true });
  for (const target of targets) build(target, join(folder, executableName(target)));
  const sums = [...TARGETS.keys()].map(executableName)
    .filter((name) => fs.existsSync(join(folder, name)))
    .map((name) =>
      `${createHash("sha256").update(fs.readFileSync(join(folder, name))).digest("hex")}  ${name}\n`
    );
  fs.writeFileSync(join(folder, "SHA256SUMS"), sums.join(""));
}

if (import.meta.main) {
  try {
    const { values } = parseArgs({
      options: {
        runtime: { type: "string", default: "deno" },
        target: { type: "string", multiple: true },
        out: { type: "string", default: DIST },
      },
    });
    // DENORT_BIN names one runtime, which can serve only this machine's target.
    const hasOneRuntime = values.runtime === "deno" && process.env.DENORT_BIN;
    const all = values.runtime === "bun" ? BUN_TARGETS : [...TARGETS.keys()];
    const targets = values.target ?? (hasOneRuntime ? [HOST] : all);
    await compile(values.runtime, targets, resolve(values.out));
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
