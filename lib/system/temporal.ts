/**
 * Deno has Temporal built in, and loading the polyfill would cost every spawn from source 20 ms.
 * Node 20 has none, so scripts/late-modules.ts puts the polyfill in this module's place in a bundle.
 */
// deno-lint-ignore no-unused-vars
export import Temporal = globalThis.Temporal;
