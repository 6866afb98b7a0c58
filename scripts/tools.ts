/** What the build, the tests and the demo share: running tools, and installing them from npm. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { findProgram } from "../lib/system/find-program.ts";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const CACHE = join(ROOT, ".cache");
export const DIST = join(ROOT, "dist");

export interface ToolOptions {
  cwd?: string;
  env?: Record<string, string>;
}

/** Runs a command on our own stdio, and says whether it succeeded. */
export function succeeds([program = "", ...args]: string[], options: ToolOptions = {}): boolean {
  const env = { ...process.env, ...options.env };
  const path = findProgram(program) ?? program;
  return spawnSync(path, args, { cwd: options.cwd ?? ROOT, env, stdio: "inherit" }).status === 0;
}

export function mustRun(command: string[], options?: ToolOptions): void {
  if (!succeeds(command, options)) throw new Error(`failed: ${command.join(" ")}`);
}

/** Installs `name@version` into the cache, once, and returns its `node_modules`. */
export function installPackage(spec: string, ...flags: string[]): string {
  const folder = join(CACHE, "npm", spec.replaceAll("/", "+"));
  if (!fs.existsSync(join(folder, "installed"))) {
    console.error(`installing ${spec}`);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, "package.json"), "{}");
    const quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    mustRun(["npm", "install", ...quietly, ...flags, spec], { cwd: folder });
    fs.writeFileSync(join(folder, "installed"), "");
  }
  return join(folder, "node_modules");
}

/**
 * The command inside a network namespace with only loopback, where the system allows one. The real
 * CLIs try their vendors' hosts on some paths, whatever they are told.
 */
export function offline(command: string[]): string[] {
  const unshare = [
    "unshare",
    "-rn",
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
    "sh",
  ];
  const [program = "", ...args] = unshare;
  if (process.platform === "linux" && spawnSync(program, [...args, "true"]).status === 0) {
    return [...unshare, ...command];
  }
  console.error(
    "no network namespace here (unshare, ip): the CLIs get made-up keys but keep the network",
  );
  return command;
}
