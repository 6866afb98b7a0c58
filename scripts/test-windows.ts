/** `deno task test:windows`: the end-to-end tests under Wine 10. Needs root and debootstrap. */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../lib/system/find-program.ts";
import { compile, executableName } from "./compile.ts";
import { counted, printTotals } from "./run-tests.ts";
import { installPackage, mustRun, ROOT, succeeds } from "./tools.ts";

/** Debian 13 in a folder: Debian 12's Wine 8 cannot load Deno. It takes 2.4 GB. */
const SYSTEM = process.env.HARNESS_SUBAGENT_WINE_ROOT ?? "/var/tmp/harness-subagent-wine";
/** Where the files under test go: `Z:/stage` to Windows. */
const STAGE = join(SYSTEM, "stage");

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

function stage(): void {
  fs.rmSync(STAGE, { recursive: true, force: true });
  for (const name of ["main.ts", "deno.json", "deno.lock", "lib", "scripts", "tests"]) {
    fs.cpSync(join(ROOT, name), join(STAGE, "source", name), { recursive: true });
  }
  // Wine gets no network, so the packages are fetched here.
  mustRun([Deno.execPath(), "install", "--quiet"], { env: { DENO_DIR: join(STAGE, "cache") } });
  const modules = installPackage(`@deno/win32-x64@${Deno.version.deno}`, "--force");
  fs.copyFileSync(join(modules, "@deno/win32-x64/deno.exe"), join(STAGE, "deno.exe"));
  compile("bun", ["windows-x64"], STAGE);
}

/** In namespaces of its own, so that its mounts and Wine's servers end with it. */
function testUnderWine(title: string, command?: string[]): void {
  const environment = [
    "HOME=/root",
    "PATH=/usr/bin:/bin",
    "LANG=C.UTF-8",
    "WINEDEBUG=-all",
    "NO_COLOR=1",
    "DENO_DIR=Z:/stage/cache",
    "DENO_NO_UPDATE_CHECK=1",
    ...(command ? [`HARNESS_SUBAGENT_TEST_COMMAND=${JSON.stringify(command)}`] : []),
  ];
  const tests = [
    "test",
    "-A",
    "--no-check",
    "--junit-path",
    "../junit.xml",
    ...(Deno.args.length > 0 ? Deno.args : ["tests/e2e"]),
  ];
  // Deno cannot use the handles that Wine makes of a file or a terminal, hence the pipes.
  const script =
    'mount -t proc proc /proc && cd /stage/source && true | wine ../deno.exe "$@" 2>&1 | cat';
  counted(title, (report) => {
    const result = join(STAGE, "junit.xml");
    fs.rmSync(result, { force: true });
    const isolated = ["unshare", "--mount", "--net", "--pid", "--fork", "chroot", SYSTEM];
    const ran = succeeds([
      ...isolated,
      "env",
      "-i",
      ...environment,
      "sh",
      "-c",
      script,
      "sh",
      ...tests,
    ]);
    if (fs.existsSync(result)) fs.copyFileSync(result, report);
    return ran;
  });
}

setUpWine();
stage();
testUnderWine("Windows: the executable", [`Z:/stage/${executableName("windows-x64")}`]);
testUnderWine("Windows: deno.exe with the source");
printTotals();
