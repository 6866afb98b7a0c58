/** Checks against recordings of the real CLIs, which are kept outside the repository. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { judge } from "../../lib/capture/judge.ts";
import { Transcript } from "../../lib/capture/transcript.ts";
import { adapterFor } from "../../lib/registry/clis.ts";
import { findModel } from "../../lib/registry/model-names.ts";
import { BUILT_IN_MODELS } from "../../lib/registry/model-table.ts";
import { read } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const DATA = process.env.HARNESS_SUBAGENT_TEST_DATA;
const noData = !DATA && "HARNESS_SUBAGENT_TEST_DATA names no folder of recordings";

for (
  const list of ["limit-messages.json", "misread-messages.json", "limit-messages-new-clis.json"]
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
    assert.deepEqual(findModel(model.id, BUILT_IN_MODELS), model);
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

/** The recordings' answers hold no verdict, so a clean end reads `no-verdict`. */
const OUTCOMES = {
  "no-verdict": /success|tool-call|warning|resumed|transient|unknown-model|^(claude|codex)\/denied/,
  "usage-limit": /limit-first|codex\/(limit-mid|throttled)/,
  billing: /billing/,
  auth: /auth|signed-out/,
  failed: /./,
};

test("every recorded stream is judged right", async () => {
  const folder = join(DATA, "clis", "streams");
  const rows = [
    ...read(folder, "README.md").matchAll(/^\| `((\w+)\/[\w.-]+)` \| (.+?) \| (.+?) \|/gm),
  ];
  assert.ok(rows.length > 0);
  for (const [, file, cli, exit, stderr] of rows) {
    const resumedId = /not-uuid|unknown-id/.test(file) ? "requested" : null;
    const transcript = new Transcript(adapterFor(cli), resumedId);
    transcript.readStdout(fs.readFileSync(join(folder, file)));
    transcript.readStderr(
      new TextEncoder().encode(/^`(.*)`$/.exec(stderr)?.[1].replaceAll("\\n", "\n") ?? ""),
    );
    transcript.finish();
    const cliExitCode = Number(/\d+/.exec(exit)[0]);
    const now = Date.parse("2026-12-31T05:10:00Z");
    const { outcome } = await judge({
      transcript,
      cliExitCode,
      report: "",
      logErrors: "",
      resuming: false,
      now,
    });
    assert.equal(outcome, Object.keys(OUTCOMES).find((each) => OUTCOMES[each].test(file)), file);
    assert.equal(transcript.denials.size > 0, /denied|unchecked|classifier/.test(file), file);
    assert.equal(transcript.sessionFault !== undefined, resumedId !== null, file);
  }
}, noData);
