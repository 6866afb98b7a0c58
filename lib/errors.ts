import { type Message, say, type Text } from "./message.ts";

export const EXIT = {
  ok: 0,
  failed: 1,
  refused: 2,
  stillRunning: 75,
  timedOut: 124,
  notInstalled: 127,
  interrupted: 130,
  terminated: 143,
} as const;

/** An expected end of a command. Its message names the cause and the fix. */
export class CommandError extends Error {
  constructor(readonly text: Text, readonly exitCode: number = EXIT.failed) {
    super(String(text));
  }
}

/** Bad usage or input, found before anything was launched or written. */
export class Refusal extends CommandError {
  constructor(text: Text) {
    super(text, EXIT.refused);
  }
}

/** The reason of an `AbortSignal` that stands for a signal to the process. */
export class Interruption extends CommandError {
  constructor(readonly signal: string, exitCode: number) {
    super(`interrupted by ${signal}`, exitCode);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Like `messageOf`, but the options and suggestions in it stay data. */
export function explain(error: unknown): Message {
  return say`${error instanceof CommandError ? error.text : messageOf(error)}`;
}

/** Whether this is a system error with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** The action's value, or `undefined` if it throws: for steps whose failure changes nothing. */
export function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
