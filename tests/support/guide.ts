/** Runs the commands of references/guide.md, and gives the page with what they printed. */
import { join } from "node:path";
import { split } from "shlex";
import { endEverything } from "./lifecycle.ts";
import { COMMAND, read, ROOT } from "./sandbox.ts";
import { openShop } from "./shop.ts";

export const GUIDE = join(ROOT, "references", "guide.md");
const ID = /\d{8}-\d{6}-[0-9a-f]{6}/g;

export async function replayGuide(box) {
  openShop(box);
  const page = read(GUIDE);
  const pageIds = [...new Set(page.match(ID))];
  let replayed = "";
  const ownId = (word) => {
    const index = /^[0-9a-f]{6}$/.test(word) ? pageIds.findIndex((id) => id.endsWith(word)) : -1;
    return [...new Set(replayed.match(ID))][index]?.slice(-6) ?? word;
  };
  for (const [index, part] of page.split(/(?<=```console\n)([^]*?)(?=```\n)/).entries()) {
    if (index % 2 === 0) {
      replayed += part;
      if (part.includes("Say that the machine is switched off")) await endEverything(box);
      continue;
    }
    for (const [, line] of part.matchAll(/^\$ harness-subagent (.*)$/gm)) {
      const own = line.split(" ").map(ownId).join(" ");
      const { stdout, stderr, code } = await box.run(split(own));
      if (stdout === "" || code === 2) throw new Error(`${own}: ${stderr}`);
      const shown = stdout.replaceAll(COMMAND.join(" "), "harness-subagent").replaceAll(
        box.home,
        "~",
      );
      replayed += `$ harness-subagent ${own}\n${shown}`;
    }
  }
  return replayed;
}

/** Without what differs from one run to the next: ids, times, and the space that they take. */
export function steady(page) {
  return page.replace(ID, "ID").replace(/\b[0-9a-f]{6}\b/g, "ID")
    .replace(/\d{4}-\d\d-\d\d [\d:]{8}/g, "TIME").replace(/\b(\d+m)?\d+s\b/g, "SPAN").replace(
      / +/g,
      " ",
    );
}
