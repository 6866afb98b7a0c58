import process from "node:process";
import { EXIT } from "../errors.ts";

const EXIT_CODES = { SIGINT: EXIT.interrupted, SIGTERM: EXIT.terminated } as const;

/** Hears SIGINT and SIGTERM instead of dying of them, until the returned function is called. */
export function onInterrupt(listener: (signal: string, exitCode: number) => void): () => void {
  const listeners = Object.entries(EXIT_CODES)
    .map(([signal, exitCode]) => [signal, () => listener(signal, exitCode)] as const);
  for (const [signal, each] of listeners) process.on(signal, each);
  return () => listeners.forEach(([signal, each]) => process.off(signal, each));
}
