import { readRegularFile } from "../system/files.ts";
import { decode } from "../text/decode.ts";

/** For briefs and reports alike. */
export const TEXT_LIMIT = 10 * 1024 * 1024;

/** How the name of a report begins that has to be collected from the project. */
export const REPORT_PREFIX = ".harness-subagent-report-";

export interface Report {
  /** Empty if there is none. */
  text: string;
  bytes?: Uint8Array;
  /** Names a file that is there but was left alone. */
  warning?: string;
}

export function readReport(path: string): Report {
  const file = readRegularFile(path, TEXT_LIMIT);
  if (file.state === "read") return { text: decode(file.bytes), bytes: file.bytes };
  if (file.state === "missing") return { text: "" };
  const fault = file.state === "too large" ? "over 10 MB" : file.state;
  return { text: "", warning: `the report ${path} is ${fault}; it was left in place, unread` };
}
