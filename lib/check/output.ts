/** Finds the lines that state a failure in a check's output, in fixed memory, wherever they are. */
import { sep } from "node:path";
import { lastLines, printable } from "../text/display.ts";
import { Excerpt } from "../text/excerpt.ts";
import { type Line, LineSplitter, OVERLONG } from "../text/lines.ts";

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

/** The start of a runner's account of one failure. */
const ACCOUNT = anyOf(
  /^not ok\b(?!.*# *(TODO|SKIP))/, // TAP
  /^✖ (?!failing tests|\d+ problem|.*# TODO)/, // node --test
  /^● (?!Console$)/, // Jest
  /^FAIL +\S.* (>|\[) /, // Vitest
  /^_+ (?!_ )\S.* _+$/, // pytest
  /^(FAIL|ERROR): \w+ \(/, // unittest
  /^thread '.*panicked at|^error\[E\d+\]/, // cargo
  /^--- FAIL: |^panic: |^\S+\.go:\d+:\d+: /, // go
  /^\S.* => \S+:\d+:\d+$/, // deno test
  /\berror TS\d+:/, // tsc
  /^\d+\) \S/, // Mocha, RSpec, Playwright
);
/** A failure named on one line, which a runner may or may not go on to explain. */
const MENTION = /^(FAILED|FAIL|ERROR)\b +\S|^([✕×✗✘]|\(fail\)) |\sFAILED\b/;
/** What any program may print, also in a test that passes. */
const ERROR = /\b([A-Z]\w*(Error|Exception)|[Ee]rror|ERROR|fatal)\b[:\[ ]|\bnot found\b/;

const DETAIL = anyOf(
  /[Ee]rror\b|Exception\b|\b[Aa]ssert|\b([Ee]xpected|[Rr]eceived|[Aa]ctual|want|got)\b|[!=]==/,
  /^(E |left:|right:|location:|message:|--> |at .*:\d|❯ |[-+] |thrown:|Cannot )|^\S+\.\w+:\d+:/,
);
const NO_DETAIL = anyOf(
  /[\\/](site-packages|lib[\\/]python[\d.]+)[\\/]\S+:\d+: in |^E +[\^~]+$/, // pytest's own frames
  /\bnode:|node_modules|^(code|name|failureType):|^\w+:( [|>]-?)?$|^>? *\d* *\|/,
  /^[-+] ([Ee]xpected|[Rr]eceived|actual)\b/, // the legend of a diff
);
/** All that `node --test` says of a file that crashed. The file's own error came before. */
const CRASHED = /^(error: )?'test failed'$/;
const OF_A_SUITE = /'\d+ subtests? failed'/;
/** An account ends where a test passes, the next one starts or the totals begin. */
const OTHER_NEWS =
  /^(ok\b|not ok\b|# |\.\.\.$|[✔✓√✖ℹ]|PASS\b|--- PASS|=== RUN|={5}|⎯{5}|Tests?\b|note: |For more information)/;
const TOTALS = /\b[1-9]\d* (failed|failing|errors?)\b|^[#ℹ] fail [1-9]/;

const LINE_LIMIT = 64 * 1024;
const SHOWN_LINE = 200;
const MOST_FAILURES = 20;
const MOST_DETAILS = 5;
const ROOM = 900;

export class CheckOutput {
  readonly #lines = new LineSplitter(LINE_LIMIT);
  readonly #ends = new Excerpt(16_000);
  /** Each failure's lines, by its first. */
  readonly #accounts = new Map<string, string[]>();
  readonly #mentions = new Set<string>();
  readonly #errors = new Set<string>();
  #open: string[] | undefined;
  #previous = "";
  #lastError = "";
  #totals = "";

  /** `mask` gets each line before it is shortened. */
  constructor(private readonly mask: (text: string) => string) {}

  /** Leaves out the path of the check's folder, which a test runner repeats for every failure. */
  static inFolder(cwd: string, mask: (text: string) => string): CheckOutput {
    const folder = cwd + sep;
    return new CheckOutput((text) =>
      mask(text).replaceAll(`file://${folder}`, "").replaceAll(folder, "")
    );
  }

  lastLines(count: number): string {
    return lastLines(this.mask(this.#ends.toString()), count);
  }

  append(chunk: Uint8Array): void {
    this.#ends.append(chunk);
    for (const line of this.#lines.push(chunk)) this.#read(line);
  }

  /** The failures that fit in a summary, and then the totals or the last lines. */
  describeFailure(): string {
    for (const line of this.#lines.finish()) this.#read(line);
    const accounts = [...this.#accounts.values()].map((lines) => lines.join("\n  "))
      .filter((account) => !OF_A_SUITE.test(account));
    const isTold = (mention: string): boolean =>
      accounts.some((account) => nameIn(mention).some((name) => account.includes(name)));
    const named = [...accounts, ...[...this.#mentions].filter((mention) => !isTold(mention))];
    const found = accounts.length > 0 ? named : [...named, ...this.#errors];
    let room = ROOM;
    const shown = found.filter((text, index) => (room -= text.length) >= 0 || index === 0);
    const tail = accounts.length > 0 && this.#totals
      ? this.#totals
      : this.lastLines(named.length > 0 ? 3 : 8);
    const rest = shown.length < found.length || this.#accounts.size === MOST_FAILURES ? ["…"] : [];
    const isInTail = (text: string): boolean => tail.includes(text);
    return [...shown.filter((text) => !isInTail(text)), ...rest, tail].join("\n").trim();
  }

  #read(raw: Line): void {
    if (raw === OVERLONG) return;
    // turbo and docker compose put the task's name before each line.
    const line = printable(this.mask(raw)).replace(
      /^([@\w/-]+:[a-z][\w:-]*:|[a-z][\w.-]* +\|) /,
      "",
    ).trim()
      .slice(0, SHOWN_LINE);
    if (line === "") return;
    if (ACCOUNT.test(line)) this.#begin(line);
    else {
      if (OTHER_NEWS.test(line)) this.#open = undefined;
      if (TOTALS.test(line)) this.#totals = line;
      else if (MENTION.test(line)) keep(this.#mentions, line);
      else if (this.#open) addDetail(this.#open, CRASHED.test(line) && this.#lastError || line);
      else if (ERROR.test(line) && !OTHER_NEWS.test(line)) keep(this.#errors, line);
    }
    if (/^(# )?\w*Error\b/.test(line)) this.#lastError = line.replace("# ", "");
    if (/^(ok\b|✔)/.test(line)) this.#lastError = "";
    this.#previous = line;
  }

  #begin(line: string): void {
    this.#open = undefined;
    const isTold = (this.#accounts.get(line)?.length ?? 0) > 1;
    if (isTold || this.#accounts.size >= MOST_FAILURES) return;
    // `go test -v` gives the reason first.
    const reason = /^--- FAIL/.test(line) && /^\S+\.go:\d+: /.test(this.#previous);
    this.#open = reason ? [line, this.#previous] : [line];
    this.#accounts.set(line, this.#open);
  }
}

function keep(lines: Set<string>, line: string): void {
  if (lines.size < MOST_FAILURES) lines.add(line);
}

function addDetail(account: string[], line: string): void {
  if (account.length <= MOST_DETAILS && DETAIL.test(line) && !NO_DETAIL.test(line)) {
    account.push(line);
  }
}

/** The parts of a mention that could be a test's name. */
function nameIn(mention: string): string[] {
  const bare = mention.replace(
    /^(FAILED|FAIL|test|[✕×✗✘]) +| +(\.{3} )?FAILED.*| \(?\d+ ?ms\)?$/g,
    "",
  );
  return bare.split(/::| - /).filter((part) => part.length > 3);
}
