import { needsOf } from "../../lib/permissions.ts";

/** `Deno.test` with exactly the permissions that the module declares; none for pure code. */
export function testsOf(module) {
  const permissions = module
    ? Object.fromEntries([...needsOf(module)].map((name) => [name, true]))
    : "none";
  return (name, fn, unmet) =>
    Deno.test({
      name: unmet ? `${name} (skipped: ${unmet})` : name,
      ignore: Boolean(unmet),
      permissions,
      sanitizeOps: false,
      sanitizeResources: false,
      fn,
    });
}

/** For fast-check: the same cases on every run. */
export const SEEDED = { seed: 20261231, numRuns: 300 };
