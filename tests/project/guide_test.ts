import assert from "node:assert/strict";
import {
  GUIDE,
  replayGuide,
  steady,
  throughAShell,
  throughTools,
  withoutATrace,
} from "../support/guide.ts";
import { connect } from "../support/mcp-client.ts";
import { read } from "../support/sandbox.ts";
import { openShop } from "../support/shop.ts";
import { NEEDS, test } from "../support/test.ts";

async function replayAndFollow(box, transport) {
  const followed = new Set();
  const page = await replayGuide(box, transport, async (reply) => {
    for (const line of transport.suggestionsIn(reply)) {
      const [command] = /\b[a-z]+(?= (?:\d{8}-|\{))/.exec(line);
      followed.add(command);
      // A wait changes nothing, and its run's supervisor needs the home to stay where it is.
      if (command === "wait") await transport.follow(line);
      else await withoutATrace(box, () => transport.follow(line));
    }
  });
  for (const command of ["apply", "diff", "resume", "wait"]) {
    assert.ok(followed.has(command), command);
  }
  return page;
}

test(
  "the guide's commands print what it shows, and their suggestions run; `deno task docs` rewrites it",
  async (box) => {
    openShop(box);
    assert.equal(steady(await replayAndFollow(box, throughAShell(box))), steady(read(GUIDE)));
  },
  NEEDS.git,
  NEEDS.posix,
);

test(
  "the guide's jobs and their suggestions work as tool calls",
  async (box) => {
    openShop(box);
    const mcp = await connect(box);
    await replayAndFollow(box, throughTools(box, mcp)).finally(mcp.close);
  },
  NEEDS.git,
  NEEDS.posix,
);
