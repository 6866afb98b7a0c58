/** `deno task test:windows`: the end-to-end tests under Wine 10. Needs root and debootstrap. */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";
import { bunProgram, compile, executableName } from "../../scripts/compile.ts";
import { counted, printTotals } from "./counting.ts";
import { CACHE, installPackage, mustRun, ROOT, succeeds } from "../../scripts/tools.ts";

/** Debian 13 in a folder: Debian 12's Wine 8 cannot load Deno. It takes 2.4 GB. */
const SYSTEM = process.env.HARNESS_SUBAGENT_WINE_ROOT ?? "/var/tmp/harness-subagent-wine";
/** Where the files under test go: `Z:/stage` to Windows. */
const STAGE = join(SYSTEM, "stage");
/** A folder with PowerShell 7 for Windows; without it, the tests that need one are skipped. */
const POWERSHELL = process.env.HARNESS_SUBAGENT_WINE_POWERSHELL;

function setUpWine(): void {
  if (fs.existsSync(join(SYSTEM, "ready"))) return;
  if (process.getuid?.() !== 0 || !findProgram("debootstrap")) {
    throw new Error(
      "test:windows sets up Wine in a chroot: run it as root, with debootstrap installed",
    );
  }
  mustRun(["debootstrap", "--variant=minbase", "--include=wine,wine64", "trixie", SYSTEM]);
  fs.writeFileSync(join(SYSTEM, "ready"), "");
}

async function stage(): Promise<void> {
  fs.rmSync(STAGE, { recursive: true, force: true });
  for (const name of ["main.ts", "deno.json", "deno.lock", "lib", "scripts", "tests"]) {
    fs.cpSync(join(ROOT, name), join(STAGE, "source", name), { recursive: true });
  }
  // Wine gets no network, so the packages are fetched here.
  mustRun([Deno.execPath(), "install", "--quiet"], { env: { DENO_DIR: join(STAGE, "cache") } });
  const modules = installPackage(`@deno/win32-x64@${Deno.version.deno}`, "--force");
  fs.copyFileSync(join(modules, "@deno/win32-x64/deno.exe"), join(STAGE, "deno.exe"));
  if (POWERSHELL) fs.cpSync(POWERSHELL, join(STAGE, "powershell"), { recursive: true });
  await compile("bun", ["windows-x64"], STAGE);
}

/** In namespaces of its own, so that its mounts and Wine's servers end with it. */
function inWine(script: string, args: string[] = [], command?: string[]): boolean {
  const environment = [
    "HOME=/root",
    "PATH=/usr/bin:/bin",
    "LANG=C.UTF-8",
    "WINEDEBUG=-all",
    "WINEPREFIX=/stage/prefix",
    "XDG_RUNTIME_DIR=/tmp",
    "NO_COLOR=1",
    "DENO_DIR=Z:/stage/cache",
    "DENO_NO_UPDATE_CHECK=1",
    ...(POWERSHELL ? ["HARNESS_SUBAGENT_TEST_PWSH=Z:/stage/powershell/pwsh.exe"] : []),
    ...(command ? [`HARNESS_SUBAGENT_TEST_COMMAND=${JSON.stringify(command)}`] : []),
  ];
  const isolated = ["unshare", "--mount", "--net", "--pid", "--kill-child", "chroot", SYSTEM];
  const shell = ["sh", "-c", `mount -t proc proc /proc && ${script}`, "sh", ...args];
  return succeeds([...isolated, "env", "-i", ...environment, ...shell]);
}

function testInWine(title: string, selection: string[], command?: string[]): void {
  const tests = ["test", "-A", "--no-check", "--junit-path", "../junit.xml", ...selection];
  // Deno cannot use the handles that Wine makes of a file or a terminal, hence the pipes.
  const script =
    `cd /stage/source && true | { timeout 40m wine ../deno.exe "$@"; wineserver -k; } 2>&1 | cat`;
  counted(title, (report) => {
    const result = join(STAGE, "junit.xml");
    const ran = inWine(script, tests, command);
    if (fs.existsSync(result)) fs.copyFileSync(result, report);
    fs.rmSync(result, { force: true });
    return ran;
  });
}

function replaceWmic(): void {
  const wmic = join(STAGE, "prefix/drive_c/windows/system32/wbem/wmic.exe");
  const source = join(ROOT, "tests/support/wmic-for-wine.js");
  fs.rmSync(wmic);
  mustRun([
    bunProgram(),
    "build",
    "--compile",
    "--target=bun-windows-x64",
    "--outfile",
    wmic,
    source,
  ], { cwd: CACHE });
}

setUpWine();
await stage();
if (!inWine("wineboot --init 2>/dev/null && wineserver --wait")) {
  throw new Error("Wine did not start");
}
const executable = [`Z:/stage/${executableName("windows-x64")}`];
const selection = Deno.args.length > 0 ? Deno.args : ["tests/e2e"];
testInWine("Windows: with taskkill alone", ["--filter", "a timeout ends", "tests/e2e"], executable);
replaceWmic();
testInWine("Windows: the executable", selection, executable);
// The other files differ little by runtime, and Wine is slow.
const bySystem = [
  "spawn",
  "windows",
  "resume",
  "supervision",
  "background",
  "health",
  "powershell",
  "mcp_ending",
]
  .map((name) => `tests/e2e/${name}_test.ts`);
testInWine("Windows: deno.exe with the source", Deno.args.length > 0 ? Deno.args : bySystem);
printTotals();
