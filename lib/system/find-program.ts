import fs from "node:fs";
import { delimiter, extname, isAbsolute, join } from "node:path";
import process from "node:process";
import { orUndefined } from "../errors.ts";
import { type Environment, isWindows, variable } from "./platform.ts";

const LAUNCHABLE = /^\.(com|exe|bat|cmd)$/;

/**
 * The program's absolute path. Unlike the `which` package, this never looks in the current
 * directory or a relative PATH entry: both would be the project, where anyone can plant a file.
 */
export function findProgram(name: string, env: Environment = process.env): string | undefined {
  const folders = isAbsolute(name) ? [""] : (variable(env, "PATH") ?? "").split(delimiter)
    .map((folder) => isWindows ? folder.replaceAll('"', "") : folder)
    .filter(isAbsolute);
  const search = (extensions: string[]): string | undefined =>
    folders.flatMap((folder) => extensions.map((extension) => join(folder, name + extension)))
      .find(isProgram);
  if (!isWindows) return search([""]);
  if (LAUNCHABLE.test(extname(name).toLowerCase())) return search([""]);
  const extensions = (variable(env, "PATHEXT") ?? ".com;.exe;.bat;.cmd").toLowerCase().split(";");
  return search(extensions.filter((extension) => LAUNCHABLE.test(extension))) ?? search([".ps1"]);
}

function isProgram(path: string): boolean {
  const status = orUndefined(() => fs.statSync(path, { throwIfNoEntry: false }));
  return status !== undefined && status.isFile() && (isWindows || (status.mode & 0o111) !== 0);
}

/** A tool that ships with Windows, by its path below System32. */
export function windowsTool(path: string): string {
  return join(process.env.SystemRoot ?? "C:\\Windows", "System32", path);
}

export function windowsPowerShell(): string {
  return windowsTool("WindowsPowerShell/v1.0/powershell.exe");
}
