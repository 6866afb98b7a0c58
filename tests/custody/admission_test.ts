import assert from "node:assert/strict";
import * as fc from "fast-check";
import { chooseRuns } from "../../lib/run/queue/admission.ts";
import { SEEDED } from "../support/module-test.ts";

const contenders = fc.array(fc.record({
  backend: fc.constantFrom("claude", "codex"),
  parallel: fc.constantFrom(null, 1, 1, 2, 3),
  state: fc.constantFrom("started", "ready", "ready", "blocked", "leaving"),
})).map((runs) => runs.map((run, index) => ({ ...run, id: String(index) })));

Deno.test("a ready run starts exactly if its CLI has a place after the older ones", () => {
  fc.assert(
    fc.property(contenders, (runs) => {
      const chosen = new Set(chooseRuns(runs));
      for (const [index, { id, backend, parallel, state }] of runs.entries()) {
        const ahead = runs.filter((other, at) =>
          other.backend === backend &&
          (other.state === "started" ||
            (other.state === "ready" && at < index && chosen.has(other.id)))
        );
        const hasPlace = state === "ready" && ahead.length < (parallel ?? Infinity);
        assert.equal(chosen.has(id), hasPlace || state === "leaving");
      }
    }),
    SEEDED,
  );
});

Deno.test("a blocked run lets a younger one pass", () => {
  const run = (id, state) => ({ id, state, backend: "codex", parallel: 1 });
  assert.deepEqual(chooseRuns([run("a", "blocked"), run("b", "ready"), run("c", "ready")]), ["b"]);
});
