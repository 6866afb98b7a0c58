import type { Buffer } from "node:buffer";
import type { Text } from "../message.ts";
import type { Lines } from "./lines.ts";

/** What a command answers. Each transport renders it in its own way. */
export interface Reply {
  lines?: Lines;
  /** What `--json` prints in place of the lines. */
  json?: unknown;
  /** As `git apply` takes it. Its text need not be UTF-8. */
  patch?: Buffer;
  /** A file's text, which must arrive whole and unchanged. */
  document?: Text;
  /** Lines that come one by one, and may be more than fit in memory. */
  stream?: AsyncIterable<string>;
  /** What stopped the command after the work that `lines` tell of. */
  error?: unknown;
  /** The command could not do its job: a shell gets exit 1, and a tool call fails. */
  failed?: boolean;
  /** For a shell, the code of what the command reports on, such as a run. It beats `failed`. */
  exitCode?: number;
  /** The project that the reply is about, whose settings say how long its suggestions wait. */
  project?: string;
}
