/** The arguments that the user's settings add to a CLI's command line. */
import type { Adapter } from "./adapter.ts";

export interface Flag {
  name: string;
  values: string[];
  /** The flag and its values as they were written. */
  words: string[];
}

/** Each flag with the words up to the next one. `--name=value` and `-nvalue` are taken apart. */
export function flagsIn(args: readonly string[]): Flag[] {
  const flags: Flag[] = [];
  for (const word of args) {
    const last = flags.at(-1);
    if (last && !word.startsWith("-")) {
      last.values.push(word);
      last.words.push(word);
    } else {
      const [, name = word, value] = /^(--[^=]+(?==)|-\w(?=.))=?(.*)/s.exec(word) ?? [];
      flags.push({ name, values: value === undefined ? [] : [value], words: [word] });
    }
  }
  return flags;
}

/** `pattern` sees a flag's name, a space, and its values. */
export function splitArgs(
  args: readonly string[],
  pattern: RegExp | undefined,
): { matching: string[]; others: string[] } {
  const matches = ({ name, values }: Flag): boolean =>
    pattern?.test(`${name} ${values.join(" ")}`) ?? false;
  const flags = flagsIn(args);
  return {
    matching: flags.filter(matches).flatMap(({ words }) => words),
    others: flags.filter((flag) => !matches(flag)).flatMap(({ words }) => words),
  };
}

/** An argument that we do not know could let the child write, so a read-only run drops it. */
export function argsUnderReadOnly(
  { readOnlyKeeps }: Adapter,
  args: readonly string[],
): { kept: string[]; dropped: string[] } {
  const { matching, others } = splitArgs(args, readOnlyKeeps);
  return { kept: matching, dropped: others };
}
