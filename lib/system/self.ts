/** How to start this program again, in whichever form it is running. */
import process from "node:process";
import { fileURLToPath } from "node:url";
import { join as joinForSh } from "shlex";
import { orUndefined } from "../errors.ts";
import { once } from "../once.ts";
import { isDeno, isDenoExecutable, PERMISSION_FLAGS } from "../permissions.ts";
import { PRODUCT } from "../version.ts";
import { realPath } from "./files.ts";
import { findProgram } from "./find-program.ts";
import { isWindows, withForwardSlashes } from "./platform.ts";

/** Bun serves an executable's code from a virtual folder with one of these names. */
const isExecutable = isDenoExecutable || /\/(\$bunfs|(~|%7E)BUN)\//.test(import.meta.url);
const isSource = import.meta.url.endsWith(".ts");

export const selfCommand = once((): [program: string, ...args: string[]] => {
  if (isExecutable) return [process.execPath];
  const script = fileURLToPath(new URL(isSource ? "../../main.ts" : "", import.meta.url));
  if (!isDeno) return [process.execPath, script];
  const flags = isSource ? ["-P"] : ["--no-config", ...PERMISSION_FLAGS];
  return [process.execPath, "run", "-q", ...flags, script];
});

/** A command line as the system's usual shell reads it: sh, or PowerShell on Windows. */
export function shellLine(words: readonly string[]): string {
  return isWindows ? powerShellLine(words) : joinForSh([...words]);
}

export function powerShellLine(words: readonly string[]): string {
  // PowerShell would split a word such as -a.b in two.
  const isPlain = (word: string): boolean => /^(?!-[^-].*[.:])[\w./:=-]+$/.test(word);
  const line = words
    .map((word) => isPlain(word) ? word : `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`)
    .join(" ");
  return line.startsWith("'") ? `& ${line}` : line;
}

/** One of our commands, ready to paste, under the shortest name that reaches this very program. */
export function suggestedCommand(...args: string[]): string {
  return shellLine([...spokenSelf(), ...args]);
}

export const spokenSelf = once((): string[] => {
  const [program, ...rest] = selfCommand();
  if (isOnPathAs(PRODUCT, rest.at(-1) ?? program)) return [PRODUCT];
  const runtime = isDeno ? "deno" : "node";
  return [isOnPathAs(runtime, program) ? runtime : program, ...rest].map(withForwardSlashes);
});

/** npx puts a `node_modules` folder on our PATH that the user's next command will not have. */
function isOnPathAs(name: string, file: string): boolean {
  const found = findProgram(name);
  if (found === undefined || found.includes("node_modules")) return false;
  return orUndefined(() => realPath(found) === realPath(file)) ?? false;
}
