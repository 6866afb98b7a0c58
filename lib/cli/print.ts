/** Results go to stdout and progress to stderr. A reader that has gone away is no error. */
import type { Buffer } from "node:buffer";
import process from "node:process";
import { orUndefined } from "../errors.ts";
import { type Lines, renderLines, SHELL } from "../reply/lines.ts";
import { printable } from "../text/display.ts";
import { formatJson } from "../text/json.ts";

export function print(reply: string | Lines): void {
  const text = typeof reply === "string" ? reply : renderLines(reply, SHELL);
  orUndefined(() => console.log("%s", text));
}

/** A pipe or a file gets the exact bytes. A terminal gets no escape that they may hold. */
export function printBytes(bytes: Buffer): Promise<void> {
  const { stdout } = process;
  const output = stdout.isTTY ? printable(bytes.toString()) : bytes;
  return new Promise((resolve) =>
    stdout.on("error", () => resolve()).write(output, () => resolve())
  );
}

export function printProgress(text: string): void {
  orUndefined(() => console.error("%s", text));
}

/** JSON escapes the C0 controls but not the C1 ones, which terminals obey as well. */
export function printJson(value: unknown): void {
  const escape = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  print(formatJson(value).replace(/[\x7f-\x9f]/g, escape));
}
