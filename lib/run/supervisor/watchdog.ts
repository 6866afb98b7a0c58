/**
 * Cleans up after a supervisor that was killed outright. It reads the record, line by line, from a
 * pipe that closes with the supervisor; an empty last line means that all ended well.
 */
import { join as joinForSh } from "shlex";
import type { RunRecord } from "../../store/record.ts";
import { atMost } from "../../system/clock.ts";
import type { Host } from "../../system/host.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "../../system/platform.ts";
import type { TreeIdentity } from "../../system/process-members.ts";
import { selfCommand } from "../../system/self.ts";
import { startHelper } from "./helper-process.ts";

const WRITE_MS = 2000;

export interface Watchdog {
  tell(record: RunRecord | { checkTree: TreeIdentity }): Promise<void>;
  /** Lets it go with nothing to do. */
  dismiss(): Promise<void>;
  /** Lets it act on the last record, as if we had died. */
  release(): void;
}

/**
 * A shell costs a millisecond and a megabyte, and starts us only if there is work. Our command is
 * part of its script, because Deno rewrites the arguments that follow its own path. `tail` does the
 * reading, as the shell's `read` takes one byte at a time. It keeps two lines, since the kill may
 * have cut the last one short, and the dot keeps the shell from trimming their line ends.
 */
export function watchdogCommand(reap: string[]): string[] {
  if (isWindows) return reap;
  const script = `set -- "$(PATH=${SYSTEM_ENVIRONMENT.PATH} tail -n 2; echo .)"
case $1 in *'\n\n.') ;; *) printf %s "$1" | ${joinForSh(reap)} ;; esac`;
  return ["/bin/sh", "-c", script];
}

/** Given a lifeline, it holds it too, so that the run does not read as lost while it cleans up. */
export function startWatchdog(host: Host, lifeline: number | undefined): Watchdog {
  const command = watchdogCommand([...selfCommand(), "internal-reap"]);
  // Without a watchdog a killed run reads as lost, and the next command on it cleans up.
  const child = startHelper(host, command, ["pipe", lifeline ?? "ignore", "ignore"]);
  child.stdin?.on("error", () => {});
  const send = async (line: string): Promise<void> => {
    await atMost(WRITE_MS, new Promise((resolve) => child.stdin?.write(`${line}\n`, resolve)));
  };
  const release = (): void => void child.stdin?.destroy();
  return {
    tell: (record) => send(JSON.stringify(record)),
    dismiss: () => send("").then(release),
    release,
  };
}
