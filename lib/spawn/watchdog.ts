/**
 * Cleans up after a supervisor that was killed outright. It reads the record, line by line, from a
 * pipe that closes with the supervisor; an empty last line means that all ended well.
 */
import type { RunRecord } from "../store/record.ts";
import { atMost } from "../system/clock.ts";
import { isWindows } from "../system/platform.ts";
import { selfCommand } from "../system/self.ts";
import { startHelper } from "./helper-process.ts";

/** A shell costs a millisecond and a megabyte; we are started only if there is work. */
const WAIT_IN_SH = `while IFS= read -r line; do last=$line; done
[ -z "$last" ] || printf '%s\\n' "$last" | "$@"`;
const WRITE_MS = 2000;

export interface Watchdog {
  tell(record: RunRecord): Promise<void>;
  dismiss(): Promise<void>;
}

/** Given a lifeline, it holds it too, so that the run does not read as lost while it cleans up. */
export function startWatchdog(lifeline?: number): Watchdog {
  const reap = [...selfCommand(), "internal-reap"];
  const command = isWindows ? reap : ["/bin/sh", "-c", WAIT_IN_SH, "sh", ...reap];
  // Without a watchdog a killed run reads as lost, and the next command on it cleans up.
  const child = startHelper(command, ["pipe", lifeline ?? "ignore", "ignore"]);
  child.stdin?.on("error", () => {});
  const send = async (line: string): Promise<void> => {
    await atMost(WRITE_MS, new Promise((resolve) => child.stdin?.write(`${line}\n`, resolve)));
  };
  return {
    tell: (record) => send(JSON.stringify(record)),
    async dismiss() {
      await send("");
      child.stdin?.destroy();
    },
  };
}
