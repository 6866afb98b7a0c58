/** The end-to-end files that run again on other builds and systems, because they can differ there. */

const files = (names: string): string[] =>
  names.trim().split(/\s+/).map((name) => `tests/e2e/${name}_test.ts`);

/** Pipes, signals, /proc, starting ourselves again, and libraries that load late. */
export const DIFFER_BY_RUNTIME = files(`
  supervision background leftovers spawn secrets slow_schema mcp_ending acp queue`);

/** On Deno each command gives up permissions, so each has to run there. */
export const DIFFER_BY_PERMISSIONS = files("health quota tell resume undo");

/** Finding and ending processes. */
export const DIFFER_ON_MACOS = files("supervision background");

/** Paths, `.cmd` shims, shells, locked files, and processes without signals. */
export const DIFFER_ON_WINDOWS = files(`
  windows spawn supervision background health powershell mcp_ending acp queue`);

/** There Deno reads a child's output through a file. */
export const DIFFER_ON_WINDOWS_DENO = files("windows supervision background");
