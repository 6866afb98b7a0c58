/** Checks against recordings of the real CLIs, which are kept outside the repository. */
import assert from "node:assert/strict";
import process from "node:process";
import { findModel } from "../../lib/registry/model-names.ts";
import { BUILT_IN_MODELS } from "../../lib/registry/model-table.ts";
import { read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const DATA = process.env.HARNESS_SUBAGENT_TEST_DATA;
const noData = !DATA && "HARNESS_SUBAGENT_TEST_DATA names no folder of recordings";

for (
  const list of [
    "limit-messages.json",
    "misread-messages.json",
    "limit-messages-new-clis.json",
    "unread-messages.json",
  ]
) {
  test(`limit reads every message in ${list} right`, async (box) => {
    const messages = JSON.parse(read(DATA, list));
    assert.ok(messages.length > 0);
    for (const { id, text, now, tz, kind, reset_at } of messages) {
      const reading = await box.json(["limit", "--now", now], 0, { input: text, env: { TZ: tz } });
      const isWaitedFor = reset_at !== null && Date.parse(reset_at) - Date.parse(now) <= 864e5;
      assert.deepEqual([reading.kind, reading.reset_at, reading.wait_seconds !== null], [
        kind,
        reset_at,
        isWaitedFor,
      ], id);
    }
  }, noData);
}

test("the model table has every collected model, and every old name still resolves", () => {
  for (const { spoken, source: _, ...model } of JSON.parse(read(DATA, "models.json")).models) {
    const { usd_per_mtok_cached: _cached, ...listed } = findModel(model.id, BUILT_IN_MODELS);
    assert.deepEqual(listed, model);
    for (const name of spoken) {
      const found = findModel(name, BUILT_IN_MODELS);
      assert.equal(
        /\d/.test(name) ? found.id : found.cli,
        /\d/.test(name) ? model.id : model.cli,
        name,
      );
    }
  }
}, noData);
