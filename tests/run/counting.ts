/** Runs `deno test` and adds up what really ran, from its JUnit report. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { runFiles, testFilesIn } from "./pool.ts";
import { tally } from "./report.ts";

const totals = { passed: 0, failed: 0, skipped: 0 };

const TEST_FLAGS = ["test", "--allow-all", "--no-check"];

/** `.ci/run` installs all that the tests need, so there a skip is a test that was lost. */
const isStrict = Boolean(process.env.HARNESS_SUBAGENT_TEST_STRICT);
const SKIPS_ON_LINUX = ["needs Windows", "needs the repository's history"];

export interface Counting {
  /** The reasons for which a test may be skipped in CI. */
  skips?: string[];
  isFiltered?: boolean;
}

/** `run` gets the report's path and says whether the tests' process succeeded. */
export function counted(title: string, run: (report: string) => boolean, counting: Counting): void {
  console.log(`\n== ${title}`);
  const folder = Deno.makeTempDirSync();
  const report = join(folder, "junit.xml");
  const succeeded = run(report);
  count(fs.existsSync(report) ? fs.readFileSync(report, "utf8") : "", succeeded, counting);
  fs.rmSync(folder, { recursive: true });
}

function count(xml: string, succeeded: boolean, counting: Counting): void {
  const { skips = SKIPS_ON_LINUX, isFiltered } = counting;
  const found = tally(xml, { succeeded, isFiltered, skips: isStrict ? skips : undefined });
  for (const test of found.slowest) console.log(`slowest, ${test}`);
  for (const failure of found.failures) console.log(`FAILED: ${failure}`);
  totals.passed += found.passed;
  totals.failed += found.failures.length;
  totals.skipped += found.skipped;
}

export interface Suite {
  /** Files and folders, which `--filter TEXT` may follow. */
  paths: string[];
  /** The build that end-to-end tests drive, if not the source. */
  command?: string[];
  env?: Record<string, string>;
  /** Most tests wait on processes, so more files than cores can run at once. */
  jobs?: number;
  wrap?(command: string[]): string[];
}

export async function runSuite(title: string, suite: Suite): Promise<void> {
  console.log(`\n== ${title}`);
  const { paths, command, jobs = 4, wrap = (same) => same } = suite;
  const filterAt = paths.includes("--filter") ? paths.indexOf("--filter") : paths.length;
  const denoTest = wrap([Deno.execPath(), ...TEST_FLAGS, ...paths.slice(filterAt)]);
  const runs = await runFiles(testFilesIn(paths.slice(0, filterAt)), {
    jobs: Number(process.env.DENO_JOBS ?? jobs),
    commandFor: (file, report) => [...denoTest, "--junit-path", report, file],
    env: {
      // Each test file would otherwise start a Deno to ask for it.
      DENO_DIR: JSON.parse(execFileSync(Deno.execPath(), ["info", "--json"])).denoDir,
      ...(command && { HARNESS_SUBAGENT_TEST_COMMAND: JSON.stringify(command) }),
      ...suite.env,
    },
  });
  const slowest = runs.toSorted((a, b) => b.seconds - a.seconds).slice(0, 8);
  console.log(
    `\nslowest files: ${
      slowest.map(({ file, seconds }) => `${file} ${Math.round(seconds)} s`).join(", ")
    }`,
  );
  const failed = runs.filter(({ succeeded }) => !succeeded);
  for (const { file } of failed) console.log(`FAILED in ${file}`);
  const isFiltered = filterAt < paths.length;
  count(runs.map(({ xml }) => xml).join(""), failed.length === 0, { isFiltered });
}

export function printTotals(): void {
  console.log(`\n${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
  process.exitCode = totals.failed === 0 ? 0 : 1;
}
