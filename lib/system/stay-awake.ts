import { spawn } from "node:child_process";
import process from "node:process";
import { orUndefined } from "../errors.ts";
import { SYSTEM_ENVIRONMENT } from "./platform.ts";

/**
 * Holds off a Mac's idle sleep until the returned function is called, or this process dies. The
 * display still sleeps, and so does a laptop whose lid is closed.
 */
export function stayAwake(): () => void {
  if (process.platform !== "darwin") return () => {};
  const args = ["-i", "-w", String(process.pid)];
  const options = { env: SYSTEM_ENVIRONMENT, stdio: "ignore", cwd: "/" } as const;
  // A sandbox may forbid it, which is no reason to fail a run.
  const child = orUndefined(() => spawn("/usr/bin/caffeinate", args, options));
  child?.on("error", () => {}).unref();
  return () => void orUndefined(() => child?.kill());
}
