import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { listRuns } from "../../lib/operations/status.ts";
import { hostOf } from "../support/custody.ts";
import { test } from "../support/test.ts";

test("the list of the newest tasks keeps an older one that needs the user", async (box) => {
  box.stub("codex");
  const record = box.record((await box.task("codex")).id);
  const idOf = (number) => `20200101-000000-${String(number).padStart(6, "0")}`;
  const asks = { conclusion: "needs-input" };
  // Run 3 has answered the question of run 2.
  const changes = [{}, asks, asks, {}, ...Array(9).fill({})];
  for (const [number, change] of changes.entries()) {
    const [id, follows] = [idOf(number), number === 3 ? idOf(2) : null];
    const plan = { ...record.plan, id, follows, startedAt: number };
    fs.writeFileSync(
      join(box.folder("state", "records", id), "record.json"),
      JSON.stringify({ ...record, plan, result: { ...record.result, id, ...change } }),
    );
  }
  const { results, cut } = await listRuns(hostOf(box), {});
  assert.deepEqual([results.length, results.at(-1).id, cut], [11, idOf(1), 3]);
});
