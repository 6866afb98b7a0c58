/** `config.toml` as people save it, and messages that name the line at fault. */
import fs from "node:fs";
import { isAbsolute, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { hasCode, messageOf, orUndefined, Refusal } from "../errors.ts";
import { type Environment, isWindows, userHome, variable } from "../system/platform.ts";
import { decode } from "../text/decode.ts";
import { holdsKey } from "../text/secret-variables.ts";
import { PRODUCT } from "../version.ts";

const SIZE_LIMIT = 1024 * 1024;
/** In double quotes, `C:\new` would hold a line break. Nobody means that, so it stays a path. */
const WINDOWS_PATH = /"(?:[A-Za-z]:|~)\\(?![\\"])[^"\n]*"/;
/** Comments and the other strings, in which such a path is only text. */
const OTHER_TEXT = /#.*|"""[^]*?"""|'{3}[^]*?'{3}|'.*?'|"(?:\\.|[^"\\\n])*"/;
const QUOTED = new RegExp(`(${WINDOWS_PATH.source})|${OTHER_TEXT.source}`, "g");
/** `".\test.cmd"` holds a tab, and may or may not be meant to. */
const DOUBTFUL_ESCAPE = /^[^#'"]*"(?!"")(?:[^"\\]|\\[^btnfr])*[\w.]\\[btnfr]\w/;

export type Table = Record<string, unknown>;

export class SettingsFile {
  private constructor(
    readonly path: string,
    private readonly lines: string[],
    readonly table: Table,
  ) {}

  /** `undefined` if there is none. */
  static read(env: Environment): SettingsFile | undefined {
    const path = settingsPath(env);
    const text = path && readText(path)?.replace(/\r\n?/g, "\n")
      .replace(QUOTED, (text, path?: string) => path?.replaceAll("\\", "\\\\") ?? text);
    if (!path || text === undefined) return undefined;
    const lines = text.split("\n");
    const quoteSingly = "write a value with backslashes in 'single quotes'";
    const doubtful = lines.findIndex((line) => DOUBTFUL_ESCAPE.test(line));
    if (doubtful >= 0) {
      throw faultAt(
        path,
        doubtful + 1,
        `a backslash in double quotes is an escape: ${quoteSingly}`,
      );
    }
    try {
      return new SettingsFile(path, lines, parse(text));
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const cause = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
      const fix = /escape/.test(cause) ? quoteSingly : fixFor(lines[error.line - 1] ?? "");
      throw faultAt(path, error.line, `${cause}: ${fix}`);
    }
  }

  /** A command line is stored with each run, shown by `--dry-run`, and seen in `ps`. */
  refuseKeyIn(keys: string[], words: readonly string[]): void {
    if (!holdsKey(words)) return;
    const fix = "move it to the environment, or to the CLI's own settings";
    throw this.fault(keys, `${keys.at(-1)} holds a key, which each run would store: ${fix}`);
  }

  /** About the value at the end of these keys. */
  fault(keys: string[], cause: string): Refusal {
    const has = (count: number): boolean =>
      keys.reduce<unknown>(
        (table, key) => (table as Table | undefined)?.[key],
        orUndefined(() => parse(this.lines.slice(0, count).join("\n"))),
      ) !== undefined;
    // The parser keeps no positions, so this is the first line with which the key exists.
    const key = keys.at(-1)?.match(/[\w-]+/g)?.at(-1) ?? "";
    const named = this.lines.flatMap((line, index) => line.includes(key) ? index + 1 : []);
    return faultAt(this.path, named.slice(0, 200).find(has) ?? named.at(-1) ?? 1, cause);
  }
}

function fixFor(line: string): string {
  if (line.includes("\u00a0")) return "it holds a no-break space, so type the line again";
  if (/[“”‘’]/.test(line)) return 'use straight quotes, as in key = "value"';
  if (/^\s*\[+projects/.test(line)) return 'write each project once, as [projects."PATH"]';
  return 'write each setting once, as key = "value"';
}

function faultAt(path: string, line: number, cause: string): Refusal {
  return new Refusal(`${path}, line ${line}: ${cause}`);
}

/** The first of the usual places that has the file. */
function settingsPath(env: Environment): string | undefined {
  const home = userHome(env);
  const named = variable(env, "XDG_CONFIG_HOME");
  const folders = named && isAbsolute(named)
    ? [named]
    : [isWindows && variable(env, "APPDATA"), home && join(home, ".config")];
  const paths = folders.flatMap((folder) => folder ? join(folder, PRODUCT, "config.toml") : []);
  return paths.find((path) => fs.existsSync(path)) ?? paths[0];
}

function readText(path: string): string | undefined {
  try {
    const status = fs.statSync(path);
    if (!status.isFile() || status.size > SIZE_LIMIT) throw new Error("not a file of up to 1 MB");
    return decode(fs.readFileSync(path), { fatal: true });
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw new Refusal(`${path} cannot be read (${messageOf(error)}): save it as UTF-8 text`);
  }
}
