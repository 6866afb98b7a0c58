/** An ACP agent is started by our bridge, which to a run is a CLI like any other. */
import { join as joinForSh } from "shlex";
import type { Job } from "../../registry/acp-bridge.ts";
import type { Command } from "../../system/launch.ts";
import { isWindows } from "../../system/platform.ts";
import type { ChildCommand } from "./command.ts";
import type { Run } from "../run.ts";

/** `use` gets what to launch for this child: its own command, or the bridge with it as the job. */
export function withLaunchable<T>(
  { ownCode }: Run,
  child: ChildCommand,
  use: (command: Command) => Promise<T>,
): Promise<T> {
  const { bridgedTurn: turn, cwd, env } = child;
  if (!turn || !ownCode) return use(child);
  const job: Job = { program: child.program, args: child.args, turn };
  return ownCode.start((self) => {
    const words = [...self, "internal-bridge"];
    // Deno rewrites what follows its own path among `prlimit`'s arguments, but not in a script.
    const [program = "", ...args] = isWindows
      ? words
      : ["/bin/sh", "-c", `exec ${joinForSh(words)}`];
    return use({ program, args, cwd, env, input: `${JSON.stringify(job)}\n`, keepsInput: true });
  });
}
