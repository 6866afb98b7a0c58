/** Lists the machine's processes. Each system has its own way, and its own blind spots. */
import fs from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import { isDeno } from "../permissions.ts";
import { readOrEmpty } from "./files.ts";
import { windowsPowerShell, windowsTool } from "./find-program.ts";
import { type Finished, runTool } from "./launch.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "./platform.ts";
import { SERVER_ARGUMENTS } from "./shared-servers.ts";

export interface ProcessRow {
  pid: number;
  parent: number;
  /** The program's name, without its arguments. Linux keeps 15 characters of it. */
  name: string;
  /** The session on Linux, the process group on macOS. */
  group?: number;
  /** With the pid, this names one process for good; a pid alone is reused. */
  start: string;
  /** Windows only: `start` as an instant. */
  createdAt?: number;
  /** Whether its environment holds the mark. Windows does not show environments. */
  marked: boolean;
  /** Linux only: its soft limit on file locks, if it has one. */
  lockLimit?: number;
  hasServerArgument?: boolean;
}

const TIMEOUT_MS = 20_000;

/** Rejects if the list cannot be had whole: a process that we did not see may still run. */
export async function listProcesses(mark: string): Promise<ProcessRow[]> {
  const listOnLinux = isDeno ? listWithGrep : listFromProc;
  const listOnPosix = process.platform === "linux" ? listOnLinux : listWithPs;
  const rows = await (isWindows ? listOnWindows() : listOnPosix(mark));
  if (rows.length === 0) throw new Error("the list of processes is empty");
  return rows;
}

async function run(program: string, args: string[]): Promise<Finished> {
  const env = isWindows ? { ...process.env } : SYSTEM_ENVIRONMENT;
  const finished = await runTool({ program, args, env }, TIMEOUT_MS);
  if (finished.code !== 0) throw new Error(`${program} could not list the processes`);
  return finished;
}

async function outputOf(program: string, args: string[]): Promise<string> {
  return (await run(program, args)).stdout.toString("latin1");
}

const LOCK_LIMIT = "Max file locks  *[0-9][0-9]*";

/** grep exits with 1 for no match, and with 2 when a process ends before it is read. */
const GREP_SCRIPT = `cd /proc || exit
look() { grep -s "$@"; [ $? -le 2 ]; }
look -a ') ' [0-9]*/stat >&2 &
look -lF -e "$1" [0-9]*/environ && look -lF -e "$2" [0-9]*/cmdline &&
  look -Ho '^${LOCK_LIMIT}' [0-9]*/limits && wait $!`;

/** Deno lets only `--allow-all` read /proc, and slim containers have no `ps`; `grep` is there. */
async function listWithGrep(mark: string): Promise<ProcessRow[]> {
  const args = ["-c", GREP_SCRIPT, "sh", mark, SERVER_ARGUMENTS.join("\n")];
  const { stdout, stderr } = await run("/bin/sh", args);
  const hits = stdout.toString().matchAll(/^(\d+\/\w+)(.*)$/gm);
  const found = new Map(Array.from(hits, ([, file, text]) => [file, text]));
  // The pid comes from the file's name: a process can call itself anything, line breaks included.
  const lines = stderr.matchAll(/(?:^|\n)(\d+)\/stat:([^\n]*)/g);
  const statuses = new Map(Array.from(lines, ([, pid = "", stat = ""]) => [pid, stat]));
  return [...statuses].flatMap(([pid, stat]) =>
    readStat(pid, stat, {
      marked: found.has(`${pid}/environ`),
      hasServerArgument: found.has(`${pid}/cmdline`),
      lockLimit: lockLimitIn(found.get(`${pid}/limits`) ?? ""),
    })
  );
}

function listFromProc(mark: string): ProcessRow[] {
  return fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    const read = (file: string): string => readOrEmpty(`/proc/${pid}/${file}`);
    return readStat(pid, read("stat"), {
      marked: read("environ").includes(mark),
      hasServerArgument: hasServerArgument(read("cmdline")),
      lockLimit: lockLimitIn(read("limits")),
    });
  });
}

function lockLimitIn(limits: string): number | undefined {
  const line = limits.match(LOCK_LIMIT)?.[0];
  return line === undefined ? undefined : Number(line.replace(/\D+/, ""));
}

function hasServerArgument(command: string): boolean {
  return SERVER_ARGUMENTS.some((argument) => command.includes(argument));
}

type Signs = Pick<ProcessRow, "marked" | "hasServerArgument" | "lockLimit">;

function readStat(pid: string, stat: string, signs: Signs): ProcessRow[] {
  const nameEnd = stat.lastIndexOf(") ");
  const fields = stat.slice(nameEnd + 2).split(" ");
  const [[state, parent, , session], start] = [fields, fields[19]];
  if (state === "Z" || start === undefined) return [];
  const ids = { pid: Number(pid), parent: Number(parent), group: Number(session) };
  return [{ ...ids, name: stat.slice(stat.indexOf("(") + 1, nameEnd), start, ...signs }];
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
