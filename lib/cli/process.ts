/** This process, as the operations get to see it. */
import process from "node:process";
import { EXIT, Interruption } from "../errors.ts";
import { findHome } from "../store/home.ts";
import { wallClock } from "../system/clock.ts";
import type { Host } from "../system/host.ts";

export function processHost(): Host {
  const [env, cwd] = [{ ...process.env }, process.cwd()];
  return { env, cwd, home: findHome(env, cwd), clock: wallClock };
}

/** From now on SIGINT and SIGTERM abort this signal, and no longer end the process. */
export function interruptions(): AbortSignal {
  const controller = new AbortController();
  const exitCodes = { SIGINT: EXIT.interrupted, SIGTERM: EXIT.terminated };
  for (const [signal, exitCode] of Object.entries(exitCodes)) {
    process.on(signal, () => controller.abort(new Interruption(signal, exitCode)));
  }
  return controller.signal;
}

/** So that `nohup` works. */
export function ignoreHangUps(): void {
  process.on("SIGHUP", () => {});
}
