/** Lists Linux's processes from /proc. */
import fs from "node:fs";
import process from "node:process";
import { isDeno } from "../permissions.ts";
import { readOrEmpty } from "./files.ts";
import { runTool } from "./run-tool.ts";
import { SYSTEM_ENVIRONMENT } from "./platform.ts";
import type { ListOptions, ProcessRow } from "./process-row.ts";
import { hasServerArgument, SERVER_ARGUMENTS } from "./shared-servers.ts";

const TIMEOUT_MS = 20_000;
const LOCK_LIMIT = "Max file locks  *[0-9][0-9]*";
/** Its pids would name other processes than the ones that our signals reach. */
const FOREIGN_PROC = "/proc is unreadable, or belongs to another process namespace";

/**
 * Prints every `stat` on stderr, and the files that hold a sign on stdout. Arguments: the mark, the
 * servers' arguments, and "newer" to skip processes that started before the shell's parent.
 *
 * grep exits with 1 for no match, and with 2 when a process ends before it is read. The patterns
 * are regular expressions because busybox's `grep -F` stops at the first NUL.
 */
const GREP_SCRIPT = `cd /proc && [ self -ef $$ ] || exit
mark=$1 arguments=$2 since=0
look() { grep -s "$@"; [ $? -le 2 ]; }
stats=$(look -aH ') ' [0-9]*/stat) || exit
printf '%s\\n' "$stats" >&2
set -f
if [ "$3" = newer ] && read -r line < $PPID/stat; then set -- \${line##*) }; since=\${20}; fi
IFS='
'
set -- $stats
unset IFS
for line; do
  set -- \${line#*) }
  [ $# -eq 50 ] && [ "\${20}" -lt "$since" ] 2>/dev/null && continue
  pid=\${line%%/*}
  case $pid in *[!0-9]*) continue; esac
  environs="$environs $pid/environ" cmdlines="$cmdlines $pid/cmdline" limits="$limits $pid/limits"
done
look -l -e "$mark" $environs && look -l -e "$arguments" $cmdlines &&
  look -Ho '^${LOCK_LIMIT}' $limits`;

export function listOnLinux(mark: string, options: ListOptions): Promise<ProcessRow[]> {
  return isDeno ? listWithGrep(mark, options) : Promise.resolve(listFromProc(mark, options));
}

/** Deno lets only `--allow-all` read /proc, and slim containers have no `ps`; `grep` is there. */
async function listWithGrep(mark: string, { marksOnlyNewer }: ListOptions): Promise<ProcessRow[]> {
  const patterns = [mark, SERVER_ARGUMENTS.join("\n")]
    .map((text) => text.replace(/[$*.[\\^]/g, "\\$&"));
  const args = ["-c", GREP_SCRIPT, "sh", ...patterns, marksOnlyNewer ? "newer" : "all"];
  const { code, stdout, stderr } = await runTool(
    { program: "/bin/sh", args, env: SYSTEM_ENVIRONMENT },
    TIMEOUT_MS,
  );
  if (code !== 0) throw new Error(FOREIGN_PROC);
  const hits = stdout.toString().matchAll(/^(\d+\/\w+)(.*)$/gm);
  const found = new Map(Array.from(hits, ([, file, text]) => [file, text]));
  // The pid comes from the file's name: a process can call itself anything, line breaks included.
  const lines = stderr.matchAll(/(?:^|\n)(\d+)\/stat:([^\n]*)/g);
  const statuses = new Map(Array.from(lines, ([, pid = "", stat = ""]) => [pid, stat]));
  return [...statuses].flatMap(([pid, stat]) => readStat(pid, stat)).map((row) => ({
    ...row,
    marked: found.has(`${row.pid}/environ`),
    hasServerArgument: found.has(`${row.pid}/cmdline`),
    lockLimit: lockLimitIn(found.get(`${row.pid}/limits`) ?? ""),
  }));
}

function listFromProc(mark: string, { marksOnlyNewer }: ListOptions): ProcessRow[] {
  if (fs.readlinkSync("/proc/self") !== String(process.pid)) throw new Error(FOREIGN_PROC);
  const rows = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => readStat(pid, readOrEmpty(`/proc/${pid}/stat`)));
  const since = marksOnlyNewer ? Number(rows.find(({ pid }) => pid === process.pid)?.start) : 0;
  return rows.map((row) => {
    const read = (file: string): string => readOrEmpty(`/proc/${row.pid}/${file}`);
    return Number(row.start) < since ? row : {
      ...row,
      marked: read("environ").includes(mark),
      hasServerArgument: hasServerArgument(read("cmdline")),
      lockLimit: lockLimitIn(read("limits")),
    };
  });
}

function lockLimitIn(limits: string): number | undefined {
  const line = limits.match(LOCK_LIMIT)?.[0];
  return line === undefined ? undefined : Number(line.replace(/\D+/, ""));
}

/** No row for a zombie, or for a process that has ended since it was listed. */
function readStat(pid: string, stat: string): ProcessRow[] {
  const nameEnd = stat.lastIndexOf(") ");
  const fields = stat.slice(nameEnd + 2).split(" ", 20);
  const [[state, parent, , session], start] = [fields, fields[19]];
  if (state === "Z" || start === undefined) return [];
  const ids = { pid: Number(pid), parent: Number(parent), group: Number(session) };
  return [{ ...ids, name: stat.slice(stat.indexOf("(") + 1, nameEnd), start, marked: false }];
}
