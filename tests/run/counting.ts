/** Runs `deno test` and adds up what really ran, from its JUnit report. */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { CACHE, succeeds } from "../../scripts/tools.ts";

const totals = { passed: 0, failed: 0, skipped: 0 };

const TEST_FLAGS = ["test", "--allow-all", "--no-check", "--parallel"];

/** `run` gets the report's path and says whether the tests' process succeeded. */
export function counted(title: string, run: (report: string) => boolean): void {
  console.log(`\n== ${title}`);
  const report = join(CACHE, "junit.xml");
  fs.mkdirSync(CACHE, { recursive: true });
  fs.rmSync(report, { force: true });
  const succeeded = run(report);
  const xml = fs.existsSync(report) ? fs.readFileSync(report, "utf8") : "";
  const count = (tag: RegExp): number => xml.match(tag)?.length ?? 0;
  const [all, failed, skipped] = [
    count(/<testcase /g),
    count(/<(failure|error)\b/g),
    count(/<skipped/g),
  ];
  totals.passed += all - failed - skipped;
  // A run that crashed, or found no tests, is a failure too.
  totals.failed += failed || (succeeded && all > 0 ? 0 : 1);
  // The report also calls a test skipped that a filter left out.
  totals.skipped += count(/<testcase [^>]*\(skipped: /g);
}

export interface Suite {
  paths: string[];
  /** The build that end-to-end tests drive, if not the source. */
  command?: string[];
  wrap?(command: string[]): string[];
}

export function runSuite(title: string, { paths, command, wrap = (same) => same }: Suite): void {
  // Most tests wait on processes, so more files than cores can run at once.
  const env = {
    DENO_JOBS: "4",
    ...(command && { HARNESS_SUBAGENT_TEST_COMMAND: JSON.stringify(command) }),
  };
  counted(
    title,
    (report) =>
      succeeds(wrap([Deno.execPath(), ...TEST_FLAGS, "--junit-path", report, ...paths]), { env }),
  );
}

export function printTotals(): void {
  console.log(`\n${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
  process.exitCode = totals.failed === 0 ? 0 : 1;
}
