/** Part of `deno task docs`: puts the output of the guide's commands into the guide. */
import fs from "node:fs";
import { GUIDE, replayGuide } from "../support/guide.ts";
import { Sandbox } from "../support/sandbox.ts";

const box = new Sandbox();
try {
  fs.writeFileSync(GUIDE, await replayGuide(box));
} finally {
  await box.dispose();
}
