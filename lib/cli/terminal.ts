/** The command line's surroundings. They are an argument, so that tests need no process. */
import process from "node:process";
import type { Readable } from "node:stream";
import { EXIT, Interruption, orUndefined } from "../errors.ts";
import { keepOnly, type ModuleName } from "../permissions.ts";
import { findHome } from "../store/home.ts";
import { wallClock } from "../system/clock.ts";
import type { Host } from "../system/host.ts";

/** A reader that has gone away is no error. */
export interface Output {
  /** Adds a line break. */
  print(text: string): void;
  write(data: string | Uint8Array): Promise<void>;
  /** `undefined` for a pipe or a file. */
  screen(): { columns: number; rows: number } | undefined;
}

export interface Terminal {
  host(): Host;
  stdin(): Readable & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  keepOnly(...modules: ModuleName[]): void;
  /** From now on SIGINT and SIGTERM abort this signal, and no longer end the process. */
  interruptions(): AbortSignal;
  ignoreHangUps(): void;
}

/** A stream is opened on its first use, which `console` spares most commands. */
function outputOf(name: "stdout" | "stderr", log: typeof console.log): Output {
  return {
    print: (text) => orUndefined(() => log("%s", text)),
    write(data) {
      const stream = process[name];
      if (stream.listenerCount("error") === 0) stream.on("error", () => {});
      return new Promise((resolve) => stream.write(data, () => resolve()));
    },
    screen() {
      const { isTTY, columns, rows } = process[name];
      return isTTY ? { columns: columns || 80, rows: rows || 24 } : undefined;
    },
  };
}

export const thisProcess: Terminal = {
  host() {
    const [env, cwd] = [{ ...process.env }, process.cwd()];
    return { env, cwd, home: findHome(env, cwd), clock: wallClock };
  },
  stdin: () => process.stdin,
  stdout: outputOf("stdout", console.log),
  stderr: outputOf("stderr", console.error),
  keepOnly,
  interruptions() {
    const controller = new AbortController();
    const exitCodes = { SIGINT: EXIT.interrupted, SIGTERM: EXIT.terminated };
    for (const [signal, exitCode] of Object.entries(exitCodes)) {
      process.on(signal, () => controller.abort(new Interruption(signal, exitCode)));
    }
    return controller.signal;
  },
  ignoreHangUps: () => void process.on("SIGHUP", () => {}),
};
