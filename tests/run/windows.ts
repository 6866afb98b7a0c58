/** `deno task test:windows`: the tests that can differ on Windows, under Wine 10. Needs root and debootstrap. */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";
import { bunProgram, compileWithBun, executableName } from "../../scripts/compile.ts";
import { counted, printTotals } from "./counting.ts";
import { DIFFER_ON_WINDOWS, DIFFER_ON_WINDOWS_DENO } from "./selections.ts";
import { CACHE, installPackage, mustRun, ROOT, succeeds } from "../../scripts/tools.ts";

/** Debian 13 in a folder: Debian 12's Wine 8 cannot load Deno. It takes 2.4 GB. */
const SYSTEM = process.env.HARNESS_SUBAGENT_WINE_ROOT ?? "/var/tmp/harness-subagent-wine";
/** Where the files under test go: `Z:/stage` to Windows. */
const STAGE = join(SYSTEM, "stage");
/** A folder with PowerShell 7 for Windows; without it, the tests that need one are skipped. */
const POWERSHELL = process.env.HARNESS_SUBAGENT_WINE_POWERSHELL;

/** The Windows that the tests see has no git, and none of what POSIX adds. */
const SKIPS = [
  "needs POSIX signals, links or sh",
  "needs git",
  "needs util-linux's script",
  "needs Linux namespaces",
];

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
  await compileWithBun("windows-x64", STAGE);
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
    "DENO_JOBS=3",
    "DENO_DIR=Z:/stage/cache",
    "DENO_NO_UPDATE_CHECK=1",
    ...(POWERSHELL ? ["HARNESS_SUBAGENT_TEST_PWSH=Z:/stage/powershell/pwsh.exe"] : []),
    ...(command ? [`HARNESS_SUBAGENT_TEST_COMMAND=${JSON.stringify(command)}`] : []),
  ];
  const isolated = ["unshare", "--mount", "--net", "--pid", "--kill-child", "chroot", SYSTEM];
  const shell = ["sh", "-c", `mount -t proc proc /proc && ${script}`, "sh", ...args];
  return succeeds([...isolated, "env", "-i", ...environment, ...shell]);
}

function denoTestInWine(args: string[], command?: string[], printer = "cat"): boolean {
  // Deno cannot use the handles that Wine makes of a file or a terminal, hence the pipes. A
  // pipeline's status is its last command's, so Deno's goes through a file.
  const script = `cd /stage/source && rm -f ../status && true |
    { timeout -k 10 15m wine ../deno.exe "$@"; echo $? > ../status; wineserver -k; } 2>&1 | ${printer}
    [ "$(cat ../status)" = 0 ]`;
  return inWine(script, ["test", "-A", "--no-check", ...args], command);
}

function testInWine(title: string, selection: string[], command?: string[]): void {
  counted(title, (report) => {
    const result = join(STAGE, "junit.xml");
    const ran = denoTestInWine(
      ["--parallel", "--junit-path", "../junit.xml", ...selection],
      command,
    );
    if (fs.existsSync(result)) fs.copyFileSync(result, report);
    fs.rmSync(result, { force: true });
    return ran;
  }, { skips: SKIPS, isFiltered: selection.includes("--filter") });
}

function checkThatFailuresShow(): void {
  fs.writeFileSync(join(STAGE, "source/throws_test.ts"), 'throw new Error("as expected");');
  if (denoTestInWine(["throws_test.ts"], undefined, "cat > ../throws.log")) {
    throw new Error("under Wine, a test file that throws as it loads went unnoticed");
  }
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
checkThatFailuresShow();
const executable = [`Z:/stage/${executableName("windows-x64")}`];
const given = Deno.args.length > 0 ? Deno.args : undefined;
const timeouts = ["--filter", "a timeout ends", "tests/e2e/supervision_test.ts"];
if (!given) testInWine("Windows: with taskkill alone", timeouts, executable);
replaceWmic();
testInWine("Windows: the executable", given ?? DIFFER_ON_WINDOWS, executable);
testInWine("Windows: deno.exe with the source", given ?? DIFFER_ON_WINDOWS_DENO);
printTotals();
