import assert from "node:assert/strict";
import { GUIDE, replayGuide, steady } from "../support/guide.ts";
import { read } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

test(
  "the guide's commands print what it shows; `deno task docs` rewrites it",
  async (box) => assert.equal(steady(await replayGuide(box)), steady(read(GUIDE))),
  NEEDS.git,
  NEEDS.posix,
);
