import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or what a byte-order mark announces. With `fatal`, bytes that do not fit throw. */
export function decode(bytes: Uint8Array, options: { fatal?: boolean } = {}): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", options).decode(bytes);
}
