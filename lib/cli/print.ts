/** Results go to stdout and progress to stderr. A reader that has gone away is no error. */
import { orUndefined } from "../errors.ts";
import { formatJson } from "../text/json.ts";

export function print(text: string): void {
  orUndefined(() => console.log("%s", text));
}

export function printProgress(text: string): void {
  orUndefined(() => console.error("%s", text));
}

/** JSON escapes the C0 controls but not the C1 ones, which terminals obey as well. */
export function printJson(value: unknown): void {
  const escape = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  print(formatJson(value).replace(/[\x7f-\x9f]/g, escape));
}
