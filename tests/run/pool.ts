/**
 * Runs each test file in a process of its own. `deno test --parallel` keeps them all in one, which
 * grows large and then spends most of its time in forking whatever the tests start.
 */
import { spawn } from "node:child_process";
import fs from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { ROOT } from "../../scripts/tools.ts";

/** The test files at or below these paths. The largest come first, as they tend to take longest. */
export function testFilesIn(paths: string[]): string[] {
  const status = (path: string): fs.Stats => fs.statSync(resolve(ROOT, path));
  const below = (folder: string): string[] =>
    fs.readdirSync(resolve(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith("_test.ts")).map((name) => join(folder, name));
  return paths.flatMap((path) => status(path).isDirectory() ? below(path) : path)
    .sort((a, b) => status(b).size - status(a).size);
}

export interface Pool {
  jobs: number;
  env: Record<string, string>;
  commandFor(file: string, report: string): string[];
}

export interface FileRun {
  file: string;
  succeeded: boolean;
  seconds: number;
  /** The JUnit report. */
  xml: string;
}

export async function runFiles(files: string[], pool: Pool): Promise<FileRun[]> {
  const folder = Deno.makeTempDirSync();
  const runs: FileRun[] = [];
  const queue = files.entries();
  await Promise.all(Array.from({ length: pool.jobs }, async () => {
    for (const [index, file] of queue) {
      runs.push(await runFile(file, join(folder, `${index}.xml`), pool));
    }
  }));
  fs.rmSync(folder, { recursive: true });
  return runs;
}

/** Its output is printed in one piece. A file holds it, as a stray process could hold a pipe open. */
async function runFile(file: string, report: string, { commandFor, env }: Pool): Promise<FileRun> {
  const [program, ...args] = commandFor(file, report);
  const [start, log] = [performance.now(), `${report}.log`];
  const output = fs.openSync(log, "a");
  const child = spawn(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ["ignore", output, output],
  });
  const code = await new Promise((done) => child.on("exit", done).on("error", done));
  fs.closeSync(output);
  console.log(fs.readFileSync(log, "utf8").trimEnd());
  const xml = fs.existsSync(report) ? fs.readFileSync(report, "utf8") : "";
  return { file, succeeded: code === 0, seconds: (performance.now() - start) / 1000, xml };
}
