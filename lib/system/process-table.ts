/** Lists the machine's processes. Each system has its own way, and its own blind spots. */
import fs from "node:fs";
import process from "node:process";
import { isDeno } from "../permissions.ts";
import { readOrEmpty } from "./files.ts";
import { windowsPowerShell, windowsTool } from "./find-program.ts";
import { runTool } from "./launch.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "./platform.ts";

export interface ProcessRow {
  pid: number;
  parent: number;
  /** The session on Linux, the process group on macOS. */
  group?: number;
  /** With the pid, this names one process for good; a pid alone is reused. */
  start: string;
  /** Windows only: `start` as an instant. */
  createdAt?: number;
  /** Whether its environment holds the mark. Windows does not show environments. */
  marked: boolean;
}

const TIMEOUT_MS = 20_000;

export async function listProcesses(mark: string): Promise<ProcessRow[]> {
  if (isWindows) return await listOnWindows();
  if (process.platform !== "linux") return await listWithPs(mark);
  return isDeno ? await listWithGrep(mark) : listFromProc(mark);
}

async function outputOf(program: string, args: string[]): Promise<string> {
  const env = isWindows ? { ...process.env } : SYSTEM_ENVIRONMENT;
  return (await runTool({ program, args, env }, TIMEOUT_MS)).stdout.toString("latin1");
}

/** Deno lets only `--allow-all` read /proc, and slim containers have no `ps`; `grep` is there. */
async function listWithGrep(mark: string): Promise<ProcessRow[]> {
  const script = `cd /proc; grep -lsF -e "$1" [0-9]*/environ & grep -as ') ' [0-9]*/stat >&2; wait`;
  const command = { program: "/bin/sh", args: ["-c", script, "sh", mark], env: SYSTEM_ENVIRONMENT };
  const { stdout, stderr } = await runTool(command, TIMEOUT_MS);
  const marked = new Set(stdout.toString().match(/^\d+/gm));
  // The pid comes from the file's name: a process can call itself anything, line breaks included.
  const lines = stderr.matchAll(/(?:^|\n)(\d+)\/stat:([^\n]*)/g);
  const statuses = new Map(Array.from(lines, ([, pid = "", stat = ""]) => [pid, stat]));
  return [...statuses].flatMap(([pid, stat]) => readStat(pid, stat, marked.has(pid)));
}

function listFromProc(mark: string): ProcessRow[] {
  return fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name))
    .flatMap((pid) =>
      readStat(
        pid,
        readOrEmpty(`/proc/${pid}/stat`),
        readOrEmpty(`/proc/${pid}/environ`).includes(mark),
      )
    );
}

function readStat(pid: string, stat: string, marked: boolean): ProcessRow[] {
  const fields = stat.slice(stat.lastIndexOf(") ") + 2).split(" ");
  const [[state, parent, , session], start] = [fields, fields[19]];
  if (state === "Z" || start === undefined) return [];
  return [{ pid: Number(pid), parent: Number(parent), group: Number(session), start, marked }];
}

/** `e` appends each process's environment to its command. */
export async function listWithPs(mark: string): Promise<ProcessRow[]> {
  const columns = ["pid", "ppid", "pgid", "state", "lstart", "command"];
  const output = await outputOf("/bin/ps", ["axeww", ...columns.flatMap((c) => ["-o", `${c}=`])]);
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w{3} .{15} \d{4}) (.*)$/gm);
  return Array.from(rows, ([, pid, parent, group, start = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    start,
    marked: command.includes(` ${mark}`),
  }));
}

const CIM_QUERY = "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { " +
  "$_.CreationDate.ToUniversalTime().ToString('yyyyMMddHHmmss.ffffff') + '+000 ' + " +
  "$_.ParentProcessId + ' ' + $_.ProcessId }";

/** `wmic` answers much sooner than PowerShell, but recent Windows versions leave it out. */
async function listOnWindows(): Promise<ProcessRow[]> {
  const wmic = windowsTool("wbem/wmic.exe");
  const output = fs.existsSync(wmic)
    ? await outputOf(wmic, ["process", "get", "CreationDate,ParentProcessId,ProcessId"])
    : await outputOf(windowsPowerShell(), ["-NoProfile", "-NonInteractive", "-Command", CIM_QUERY]);
  return readWindowsTable(output);
}

/** Rows of `20261231055440.123456+060 PARENT PID`, in ASCII or UTF-16; the offset is in minutes. */
export function readWindowsTable(output: string): ProcessRow[] {
  const rows = output.replaceAll("\0", "").matchAll(/(\d{14}\.\d{3})\d{3}([+-]\d+) +(\d+) +(\d+)/g);
  return Array.from(rows, ([, stamp = "", offset, parent, pid]) => {
    const iso = stamp.replace(/(....)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:");
    const createdAt = Date.parse(`${iso}Z`) - Number(offset) * 60_000;
    const ids = { pid: Number(pid), parent: Number(parent) };
    return { ...ids, start: String(createdAt), createdAt, marked: false };
  });
}
