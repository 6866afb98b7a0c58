/** Which files are tests, their runner's configuration, or scripts that a check names. */
import { posix } from "node:path";
import { commandsIn } from "./shell-line.ts";

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testdata|cypress|__(tests|snapshots|mocks)__)\//i;
const TEST_NAME =
  /^(tests?[._-].+|.+[._-](tests?|spec)\.[\w.]+|\w+Tests?\.\w+|.+\.(snap|bats|feature|t))$/;
const RUNNER_CONFIGURATION =
  /^(\.?pytest\.(ini|toml)|tox\.ini|(conftest|noxfile)\.py|\.coveragerc|(jest|vitest|playwright|cypress|karma|ava)\.(conf(ig)?|setup|workspace)\..+|setupTests\..+|\.(mocharc|nycrc|c8rc|taprc).*|\.rspec|phpunit\.xml.*|nextest\.toml)$/;

/** Files that matter only if the check runs this program. */
const FILES_OF_PROGRAM: Record<string, RegExp> = {
  make: /^(GNUm|[Mm])akefile$|\.mk$/,
  just: /^\.?justfile$/i,
  task: /^Taskfile\.ya?ml$/,
  rake: /^Rakefile$/,
  pytest: /^setup\.cfg$/,
  vitest: /^vite\.config\./,
  tsc: /^tsconfig.*\.json$/,
  eslint: /^(eslint\.config\.|\.eslint)/,
  ruff: /^\.?ruff\.toml$/,
  mypy: /^\.?mypy\.ini$/,
};
const INTERPRETER =
  /^((ba|z|da)?sh|source|\.|node|tsx|bun|deno|python[\d.]*|py|ruby|perl|php|pwsh|powershell)(\.exe)?$/;
const LEAD_IN =
  /^(\w+=.*|-.*|!|if|then|else|do|time|env|exec|call|run|npx|uv|poetry|timeout|\d+\w?)$/;

export function isTest(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(posix.basename(path));
}

export function isRunnerConfiguration(path: string): boolean {
  return RUNNER_CONFIGURATION.test(posix.basename(path));
}

/** What a check's command names, itself or through the package scripts that it runs. */
export class CheckWords {
  readonly #words = new Set<string>();
  readonly #scripts = new Set<string>();

  /** `packages` has the `scripts` of each package.json that the check may use. */
  constructor(command: string, packages: readonly Record<string, unknown>[], makefile: string) {
    const lines = new Set([command]);
    const rules = rulesIn(makefile);
    for (const line of lines) {
      for (const words of commandsIn(line)) {
        this.#read(words);
        if (!words.includes("make")) continue;
        const named = rules.filter(({ targets }) => targets.some((name) => words.includes(name)));
        const isBare = words.slice(words.indexOf("make") + 1).every((word) => /^-|=/.test(word));
        for (const { recipe } of isBare ? rules.slice(0, 1) : named) lines.add(recipe);
      }
      for (const [name, script] of packages.flatMap(Object.entries)) {
        if (this.runsPackageScript(name)) lines.add(String(script));
      }
    }
  }

  runsPackageScript(name: string): boolean {
    return this.#words.has(name) || this.#words.has(name.replace(/^(pre|post)/, ""));
  }

  names(path: string): boolean {
    return endsWithAny(path, this.#words);
  }

  /** A file that is only an argument, as in `eslint src/a.js`, is what is checked: not this. */
  runsOrReads(path: string): boolean {
    return endsWithAny(path, this.#scripts) ||
      Object.entries(FILES_OF_PROGRAM).some(([program, files]) =>
        files.test(posix.basename(path)) && (this.#words.has(program) || this.#scripts.has(program))
      );
  }

  #read(words: string[]): void {
    const bare = (word: string): string => posix.normalize(word).replace(/^(\.\.\/)+|::.*/g, "");
    for (const word of words) this.#words.add(bare(word));
    if (words[0] === "npm" && words[1] === "t") this.#words.add("test");
    const script = words.find((word) =>
      !LEAD_IN.test(word) && !INTERPRETER.test(posix.basename(word))
    );
    if (script === undefined) return;
    this.#scripts.add(bare(script));
    this.#words.add(posix.basename(script));
  }
}

/** Each rule's recipe begins by making its prerequisites. */
function rulesIn(makefile: string): { targets: string[]; recipe: string }[] {
  const rules = makefile.matchAll(/^(\w[^:=\r\n]*):(?!=)(.*)((?:\r?\n\t.*)*)/gm);
  return Array.from(rules, ([, targets = "", needed = "", recipe = ""]) => ({
    targets: targets.trim().split(/\s+/),
    recipe: (needed.trim() && `make ${needed}`) + recipe.replace(/^\t[@+-]*/gm, ""),
  }));
}

/** A command may change folder first, so only the end of a path is known. */
function endsWithAny(path: string, ends: ReadonlySet<string>): boolean {
  const parts = path.split("/");
  return parts.some((_, index) => ends.has(parts.slice(index).join("/")));
}
