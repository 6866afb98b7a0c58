/** Lists the machine's processes. Each system has its own way, and its own blind spots. */
import fs from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import { windowsPowerShell, windowsTool } from "./find-program.ts";
import { runTool } from "./run-tool.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "./platform.ts";
import type { ListOptions, ProcessRow } from "./process-row.ts";
import { listOnLinux } from "./process-table-linux.ts";
import { hasServerArgument } from "./shared-servers.ts";

export type { ProcessRow };

const TIMEOUT_MS = 20_000;

/** Rejects if the list cannot be had whole: a process that we did not see may still run. */
export async function listProcesses(
  mark: string,
  options: ListOptions = {},
): Promise<ProcessRow[]> {
  const listOnPosix = process.platform === "linux" ? listOnLinux : listWithPs;
  const rows = await (isWindows ? listOnWindows() : listOnPosix(mark, options));
  if (rows.length === 0) throw new Error("the list of processes is empty");
  return rows;
}

async function outputOf(program: string, args: string[]): Promise<string> {
  const env = isWindows ? { ...process.env } : SYSTEM_ENVIRONMENT;
  const { code, stdout } = await runTool({ program, args, env }, TIMEOUT_MS);
  if (code !== 0) throw new Error(`${program} could not list the processes`);
  return stdout.toString("latin1");
}

/** `e` appends each process's environment to its command. Apple's pads `lstart` to 28 columns. */
export async function listWithPs(mark: string): Promise<ProcessRow[]> {
  const columns = ["pid", "ppid", "pgid", "state", "lstart", "command"];
  const output = await outputOf("/bin/ps", ["axeww", ...columns.flatMap((c) => ["-o", `${c}=`])]);
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w{3} .{15} \d{4}) +(.*)$/gm);
  return Array.from(rows, ([, pid, parent, group, start = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    // A title such as `ssh: … [mux]` begins with the name and a colon.
    name: basename(command.replace(/:?( .*)?$/, "")),
    start,
    marked: command.includes(` ${mark}`),
    hasServerArgument: hasServerArgument(command.replace(/ [A-Z_]+=.*/, "")),
  }));
}

const CIM_QUERY = "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { " +
  "$_.CreationDate.ToUniversalTime().ToString('yyyyMMddHHmmss.ffffff') + '+000 ' + " +
  "$_.Name + ' ' + $_.ParentProcessId + ' ' + $_.ProcessId }";

/** `wmic` answers much sooner than PowerShell, but recent Windows versions leave it out. */
async function listOnWindows(): Promise<ProcessRow[]> {
  const wmic = windowsTool("wbem/wmic.exe");
  const output = fs.existsSync(wmic)
    ? await outputOf(wmic, ["process", "get", "CreationDate,Name,ParentProcessId,ProcessId"])
    : await outputOf(windowsPowerShell(), ["-NoProfile", "-NonInteractive", "-Command", CIM_QUERY]);
  return readWindowsTable(output);
}

/** Rows of `20261231055440.123456+060 NAME PARENT PID`, in ASCII or UTF-16; offsets are minutes. */
export function readWindowsTable(output: string): ProcessRow[] {
  const rows = output.replaceAll("\0", "").matchAll(
    /(\d{14}\.\d{3})\d{3}([+-]\d+) +(?:(.*?) +)?(\d+) +(\d+) *\r*$/gm,
  );
  return Array.from(rows, ([, stamp = "", offset, name = "", parent, pid]) => {
    const iso = stamp.replace(/(....)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:");
    const createdAt = Date.parse(`${iso}Z`) - Number(offset) * 60_000;
    const ids = { pid: Number(pid), parent: Number(parent) };
    return { ...ids, name, start: String(createdAt), createdAt, marked: false };
  });
}
