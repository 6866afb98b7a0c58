/**
 * Files of which only a part is about tests. The rest, such as a new dependency, is the work, and
 * the original tests would fail for the lack of it.
 */
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { orUndefined } from "../errors.ts";
import type { CheckWords } from "./test-files.ts";

type Table = Record<string, unknown>;

/** A module of tests, in the file or declared there. rustfmt puts its closing brace first on a line. */
const RUST_TESTS =
  /^#\[cfg\((all\()?test\b.*\]\s*(#\[.*\]\s*|\/\/.*\s*)*(pub\S* )?mod (?<name>\w+)(;| \{(.*\}$|[^]*?^\}))/gm;

const KEYS: Record<string, string[]> = {
  "package.json": ["jest", "mocha", "ava", "tap", "c8", "nyc"],
  "deno.json": ["test"],
  "composer.json": [],
  "pyproject.toml": ["pytest", "coverage", "tox", "poe", "ruff", "mypy"].map((name) =>
    `tool.${name}`
  ),
  "Cargo.toml": ["test", "package.autotests", "lib.test", "lib.doctest", "lib.harness"],
};

export function hasTestPart(path: string): boolean {
  return path.endsWith(".rs") || Object.hasOwn(KEYS, posix.basename(path));
}

export function hasScripts(path: string): boolean {
  return hasTestPart(path) && path.endsWith(".json");
}

export function scriptsIn(text: string): Table {
  const table = orUndefined(() => JSON.parse(text));
  return tableAt(table, "scripts") ?? tableAt(table, "tasks") ?? {};
}

/** The file as it is, with its tests as they were; `undefined` if those have not changed. */
export function withOriginalTests(
  path: string,
  before: string,
  after: string,
  check: CheckWords,
): string | undefined {
  if (path.endsWith(".rs")) return withOriginalModules(before, after);
  const isJson = path.endsWith(".json");
  const [old, now] = [before, after]
    .map((text): unknown => orUndefined(() => isJson ? JSON.parse(text) : parse(text)));
  // Its parts cannot be told apart, as in JSON with comments.
  if (!isTable(old) || !isTable(now)) return before;
  const scripts = ["scripts", "tasks"].flatMap((group) => {
    const added = Object.keys(tableAt(now, group) ?? {}).filter((name) => /^(pre|post)/.test(name));
    return [...Object.keys(tableAt(old, group) ?? {}), ...added]
      .filter((name) => check.runsPackageScript(name)).map((name) => [group, name]);
  });
  const keys = [...(KEYS[posix.basename(path)] ?? []).map((key) => key.split(".")), ...scripts];
  if (keys.filter((key) => restore(now, old, key)).length === 0) return undefined;
  return isJson ? JSON.stringify(now, null, 2) : stringify(now);
}

function withOriginalModules(before: string, after: string): string | undefined {
  const restored = [...before.matchAll(RUST_TESTS)].reduce((text, { 0: old, groups }) => {
    const now = [...text.matchAll(RUST_TESTS)].find((each) => each.groups?.name === groups?.name);
    return now ? text.replace(now[0], () => old) : `${text}\n${old}\n`;
  }, after);
  return restored === after ? undefined : restored;
}

/** Gives `now` the old value at this key, and says whether that changed it. */
function restore(now: Table, old: Table | undefined, [name = "", ...rest]: string[]): boolean {
  if (rest.length > 0) {
    const inner = tableAt(now, name) ?? {};
    const isRestored = restore(inner, tableAt(old, name), rest);
    if (isRestored) now[name] = inner;
    return isRestored;
  }
  if (isDeepStrictEqual(now[name], old?.[name])) return false;
  if (old?.[name] === undefined) delete now[name];
  else now[name] = old[name];
  return true;
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null;
}

function tableAt(table: unknown, name: string): Table | undefined {
  const value = isTable(table) ? table[name] : undefined;
  return isTable(value) ? value : undefined;
}
