/** What every system's list of processes is read into. */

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

export interface ListOptions {
  /** Processes that are older than this one cannot have the mark, so it need not be looked for. */
  marksOnlyNewer?: boolean;
}
