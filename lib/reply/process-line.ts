import type { RunResult } from "../capture/result.ts";
import { someOf } from "../text/display.ts";

const FATES = {
  survived: (names: string) => `could not end ${names}`,
  unknown: (names: string) => `could not check on ${names}`,
  ended: (names: string) => `ended ${names}`,
  shared: (names: string) => `left ${names}, which others may share`,
};

/** What a run found still running, and what it did about it; empty if there was nothing. */
export function processLine({ processes }: RunResult): string {
  const parts = Object.entries(FATES).flatMap(([fate, phrase]) => {
    const names = (processes ?? []).filter((each) => each.fate === fate).map(({ pid, name }) =>
      name === "" ? `pid ${pid}` : fate === "ended" ? name : `${name} (pid ${pid})`
    );
    return names.length > 0 ? phrase(someOf([...new Set(names)], 4)) : [];
  });
  return parts.length > 0 ? `processes: ${parts.join("; ")}` : "";
}
