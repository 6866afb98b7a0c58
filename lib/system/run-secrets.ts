/** Collects the one set of secrets that is masked in everything a run stores, prints or sends. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { orUndefined } from "../errors.ts";
import { decode } from "../text/decode.ts";
import { secretsOfCommand } from "../text/secret-variables.ts";
import { secretsIn, spellingsOf } from "../text/secrets.ts";
import { linkStatus } from "./files.ts";
import { type Environment, userHome } from "./platform.ts";

/** `.env`, `.env.local`, `.envrc`, `prod.env`, and Cloudflare's `.dev.vars`. */
const ENV_FILE = /^\.env(rc|[.-].+)?$|\.env$|^\.dev\.vars$/;
const TEMPLATE = /\b(example|sample|template|dist)\b/;
const FILE_LIMIT = 256 * 1024;
const NOT_THE_PROJECTS = /^(\.git|node_modules|\.?venv|site-packages|__pycache__|\.cache)$/;
/** Nearest first. Every run pays for the quick search; beside a check, the full one costs little. */
const MOST_FOLDERS = { quick: 200, full: 20_000 };

export interface SecretSources {
  env: Environment;
  project: string;
  /** The user's command lines, such as `--setup` and `--verify`. */
  commands?: readonly (string | null | undefined)[];
  search?: keyof typeof MOST_FOLDERS;
}

/** For `redact` and `StreamRedactor`, which also mask keys with a well-known prefix. */
export function runSecrets(
  { env, project, commands = [], search = "quick" }: SecretSources,
): string[] {
  const files = envFilesOf(project, userHome(env), MOST_FOLDERS[search]).map(readEnvFile);
  return spellingsOf(
    // Loaders disagree on comments and repeated names, so a file is read as a shell's too.
    [...commands, ...files].flatMap((line) => secretsOfCommand(line ?? "")),
    [env, ...files.map((text) => parseEnv(text) as Environment)].flatMap(secretsIn),
  );
}

/** What each of the project's `.env` files sets. */
export function envFileVariables(project: string, env: Environment): Environment[] {
  return envFilesOf(project, userHome(env), MOST_FOLDERS.quick)
    .map((path) => parseEnv(readEnvFile(path)) as Environment);
}

function envFilesOf(project: string, home: string | undefined, mostFolders: number): string[] {
  const files: string[] = [];
  const above = new Set(foldersUpToRoot(project, home));
  const queue = [project, ...above];
  for (const folder of queue) {
    for (const entry of orUndefined(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
      const { name } = entry;
      if (!entry.isDirectory()) {
        if (ENV_FILE.test(name) && !TEMPLATE.test(name)) files.push(join(folder, name));
      } else if (queue.length < mostFolders && !above.has(folder) && !NOT_THE_PROJECTS.test(name)) {
        queue.push(join(folder, name));
      }
    }
  }
  return files;
}

/** The folders above the project in its repository. A home under git is no part of a project. */
function foldersUpToRoot(project: string, home: string | undefined): string[] {
  const above: string[] = [];
  for (let folder = project; !linkStatus(join(folder, ".git")); above.push(folder)) {
    if (dirname(folder) === folder || dirname(folder) === home) return [];
    folder = dirname(folder);
  }
  return above;
}

/** Follows a link, since checkouts often share one file. A pipe, as 1Password makes, would block. */
function readEnvFile(path: string): string {
  return orUndefined(() => {
    const status = fs.statSync(path);
    return status.isFile() && status.size <= FILE_LIMIT ? decode(fs.readFileSync(path)) : "";
  }) ?? "";
}
