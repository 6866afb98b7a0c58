/** The one place that starts a program and talks to it over pipes. */
import type { Buffer } from "node:buffer";
import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { spawn as crossSpawn } from "cross-spawn";
import { isDeno } from "../permissions.ts";
import { atMost } from "./clock.ts";
import { windowsPowerShell } from "./find-program.ts";
import { type Environment, isWindows } from "./platform.ts";
import { openSpool } from "./spool.ts";

export interface Command {
  /** An absolute path. */
  program: string;
  args: string[];
  cwd?: string;
  env: Environment;
  /** Written to stdin, which is then closed: some CLIs wait for its end. */
  input?: string | Uint8Array;
  /** Leaves stdin open after `input`. */
  keepsInput?: boolean;
  /** Windows only: the arguments are already quoted. */
  verbatim?: boolean;
  /** The program puts itself into a session of its own. */
  detachesItself?: boolean;
}

export interface Listeners {
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
}

export interface Launched {
  child: ChildProcess;
  /** The exit code; 128 plus the number of a fatal signal. Rejects if it could not start. */
  exited: Promise<number>;
  /** Reads what is left and lets go, even if a grandchild holds the pipes; then it is false. */
  drain(): Promise<boolean>;
}

const DRAIN_MS = 2000;
const SIGNALS = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(" ");

/** Starts the command in a session of its own, out of reach of the terminal's signals. */
export function launch(command: Command, listeners: Listeners): Launched {
  const spools = isWindows && isDeno ? [listeners.stdout, listeners.stderr].map(openSpool) : [];
  const [stdout = "pipe", stderr = "pipe"] = spools.map(({ descriptor }) => descriptor);
  const child = start(command, {
    cwd: command.cwd,
    env: command.env,
    stdio: [command.input === undefined ? "ignore" : "pipe", stdout, stderr],
    detached: !isWindows && !command.detachesItself,
    windowsHide: true,
    windowsVerbatimArguments: command.verbatim,
  });
  const exited = new Promise<number>((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => {
      resolve(code ?? 129 + SIGNALS.indexOf(signal?.slice("SIG".length) ?? ""));
    });
  });
  // The caller may get to it only later.
  exited.catch(() => {});
  // A child may exit without reading its input.
  child.stdin?.on("error", () => {}).write(command.input ?? "");
  if (!command.keepsInput) child.stdin?.end();
  const closed = (["stdout", "stderr"] as const).map((name) =>
    child[name] && new Promise((resolve) => {
      child[name]?.on("data", listeners[name]).on("error", resolve).on("end", resolve);
    })
  );
  const drain = async (): Promise<boolean> => {
    const isWhole = await atMost(DRAIN_MS, Promise.all(closed)) !== null;
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
    for (const spool of spools) spool.finish();
    child.unref();
    return isWhole;
  };
  return { child, exited, drain };
}

function start({ program, args }: Command, options: SpawnOptions): ChildProcess {
  if (isWindows && /\.(cmd|bat)$/i.test(program)) return crossSpawn(program, args, options);
  if (isWindows && /\.ps1$/i.test(program)) {
    const launcher = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"];
    return spawn(windowsPowerShell(), [...launcher, program, ...args], options);
  }
  return spawn(program, args, options);
}
