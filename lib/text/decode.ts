import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or what a byte-order mark announces. Bytes that fit neither become U+FFFD. */
export function decodeLoosely(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** As `decodeLoosely`, but throws on bytes that do not fit. */
export function decodeStrictly(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
}
