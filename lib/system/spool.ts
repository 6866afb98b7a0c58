/**
 * Stands in for a child's output pipe under Deno on Windows, which can panic when a pipe closes
 * just as a read begins (tokio-rs/mio#1819). The child writes to a deleted file, and we follow it.
 */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomHex } from "./platform.ts";

const POLL_MS = 50;
const CHUNK_BYTES = 64 * 1024;
/** A child that writes faster than we read must not starve the deadlines. */
const CHUNKS_PER_POLL = 128;

export interface Spool {
  /** For the child's stdio. */
  descriptor: number;
  /** Delivers the rest, and frees the file. */
  finish(): void;
}

export function openSpool(listener: (chunk: Buffer) => void): Spool {
  const path = join(tmpdir(), `harness-subagent-${randomHex(8)}`);
  // Two handles, because each has one position for reading and writing.
  const [descriptor, reader] = [fs.openSync(path, "wx"), fs.openSync(path, "r")];
  fs.unlinkSync(path);
  const deliver = (chunks: number): void => {
    for (; chunks > 0; chunks--) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const count = fs.readSync(reader, chunk, 0, chunk.length, null);
      if (count === 0) return;
      listener(chunk.subarray(0, count));
    }
  };
  const timer = setInterval(() => deliver(CHUNKS_PER_POLL), POLL_MS);
  timer.unref();
  return {
    descriptor,
    finish() {
      clearInterval(timer);
      deliver(Math.ceil(fs.fstatSync(reader).size / CHUNK_BYTES) + 1);
      for (const each of [descriptor, reader]) fs.closeSync(each);
    },
  };
}
