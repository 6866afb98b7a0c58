/** Part of `deno task docs`: puts the output of the guide's commands into the guide. */
import fs from "node:fs";
import { GUIDE, replayGuide, throughAShell } from "../support/guide.ts";
import { Sandbox } from "../support/sandbox.ts";
import { openShop } from "../support/shop.ts";

const box = new Sandbox();
try {
  openShop(box);
  fs.writeFileSync(GUIDE, await replayGuide(box, throughAShell(box)));
} finally {
  await box.dispose();
}
