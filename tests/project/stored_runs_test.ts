import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { read, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

test("a run stored in format 1 opens whole, and resumes", async (box) => {
  const stored = JSON.parse(
    read(ROOT, "tests/fixtures/format-1.json").replaceAll("SANDBOX", box.root),
  );
  for (const [path, content] of Object.entries(stored)) {
    fs.writeFileSync(join(box.folder("state", dirname(path)), path.split("/").at(-1)), content);
  }
  const result = JSON.parse(
    Object.entries(stored).find(([path]) => path.endsWith("result.json"))[1],
  );
  const [shown] = await box.json(["status"]);
  assert.deepEqual({ ...shown, ...result }, shown);
  assert.match((await box.run(["logs", result.id])).stdout, /npm test/);
  box.stub("codex");
  const resumed = await box.json(["resume", result.id]);
  assert.deepEqual([resumed.session_id, resumed.model], [result.session_id, "gpt-6-astra"]);
}, NEEDS.posix);
