import type { Clock } from "./clock.ts";
import type { Environment } from "./platform.ts";

/** An operation's surroundings. They are an argument, so that many can run in one process. */
export interface Host {
  env: Environment;
  /** Where relative paths start, and what "this project" means. */
  cwd: string;
  /** The state directory; `undefined` where the environment names no home at all. */
  home: string | undefined;
  clock: Clock;
}

/** Set for everything that a run starts. Nothing is launched under it. */
export const RUN_VARIABLE = "HARNESS_SUBAGENT_RUN";
