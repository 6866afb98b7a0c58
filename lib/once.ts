/** Defers work, such as building a schema, to its first use and so keeps it out of start-up. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}
