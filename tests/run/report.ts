/** Reads the JUnit report of `deno test`. */

export interface Circumstances {
  /** Whether the tests' process exited with 0. */
  succeeded: boolean;
  /** The report also calls a test skipped that a filter left out. */
  isFiltered?: boolean;
  /** If given, a skip for any other reason is a failure. */
  skips?: string[];
}

export function tally(xml: string, { succeeded, isFiltered, skips }: Circumstances) {
  const found = { passed: 0, skipped: 0, failures: [] as string[] };
  const seconds = new Map<string, number>();
  for (const testcase of xml.split("<testcase ").slice(1)) {
    const name = attribute(testcase, "name");
    seconds.set(name, Number(attribute(testcase, "time")));
    const reason = /\(skipped: (.*)\)$/.exec(name)?.[1];
    if (/<(failure|error)\b/.test(testcase)) found.failures.push(name);
    else if (!testcase.includes("<skipped")) found.passed++;
    else if (isFiltered) continue;
    else if (skips === undefined || skips.includes(reason)) found.skipped++;
    else found.failures.push(`skipped for no listed reason: ${name}`);
  }
  // A file that throws as it loads is in no test case.
  if (!succeeded && found.failures.length === 0) found.failures.push("the tests' process failed");
  else if (found.passed + found.failures.length === 0) found.failures.push("no test ran");
  const slowest = [...seconds].sort(([, a], [, b]) => b - a).slice(0, 5)
    .map(([name, time]) => `${Math.round(time)} s: ${name}`);
  return { ...found, slowest };
}

function attribute(element: string, name: string): string {
  return new RegExp(`\\b${name}="([^"]*)"`).exec(element)?.[1]
    .replaceAll("&apos;", "'").replaceAll("&quot;", '"') ?? "";
}
