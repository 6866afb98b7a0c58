/** Salted hashes of secrets, by which they can be found in a text but not read from a record. */
import { createHash } from "node:crypto";
import type { Fingerprint, StoredEnvironment } from "./custody-fields.ts";

export function saltedHash(salt: string, text: string): string {
  return createHash("sha256").update(salt).update(text).digest("base64url").slice(0, 22);
}

export function fingerprintOf(salt: string, secret: string): Fingerprint {
  let checksum = 0;
  forEachWindow(salt, secret, secret.length, (sum) => checksum = sum);
  return { length: secret.length, checksum, hash: saltedHash(salt, secret) };
}

/** Searches a text for the secrets that a run had at its launch and that are not among `known`. */
export function finderOfLostSecrets(
  stored: StoredEnvironment | undefined,
  known: readonly string[],
): (text: string) => string[] {
  if (!stored) return () => [];
  const { salt, secrets } = stored;
  const hashes = new Set(known.map((secret) => saltedHash(salt, secret)));
  const lost = secrets.filter(({ hash }) => !hashes.has(hash));
  return (text) => lost.flatMap((wanted) => findSecret(salt, wanted, text) ?? []);
}

/** The secret, if the text holds it. The checksum spares a hash at nearly every position. */
function findSecret(salt: string, wanted: Fingerprint, text: string): string | undefined {
  let found: string | undefined;
  forEachWindow(salt, text, wanted.length, (checksum, start) => {
    if (checksum !== wanted.checksum || found !== undefined) return;
    const candidate = text.slice(start, start + wanted.length);
    if (saltedHash(salt, candidate) === wanted.hash) found = candidate;
  });
  return found;
}

/** Rabin-Karp's rolling hash, with a base from the salt, cut to 16 bits. */
function forEachWindow(
  salt: string,
  text: string,
  length: number,
  visit: (checksum: number, start: number) => void,
): void {
  const base = parseInt(salt.slice(0, 8), 16) | 1;
  let [sum, leaving] = [0, 1];
  for (let count = 0; count < length; count++) leaving = Math.imul(leaving, base);
  for (let end = 0; end < text.length; end++) {
    const dropped = end < length ? 0 : Math.imul(text.charCodeAt(end - length), leaving);
    sum = (Math.imul(sum, base) + text.charCodeAt(end) - dropped) | 0;
    if (end >= length - 1) visit(sum >>> 16, end - length + 1);
  }
}
