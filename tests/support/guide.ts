/** Runs the commands of references/guide.md, from a shell or as tool calls. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { join as joinForSh, split } from "shlex";
import { readArguments } from "../../lib/cli/arguments.ts";
import { loadCommand } from "../../lib/cli/lookup.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { COMMAND, read, ROOT } from "./sandbox.ts";

export const GUIDE = join(ROOT, "references", "guide.md");
const ID = /\d{8}-\d{6}-[0-9a-f]{6}/g;
const PROGRAM = joinForSh(COMMAND);

/** A transport runs a line of the guide, finds the suggestions in a reply, and follows one. */
export function throughAShell(box) {
  return {
    async run(words) {
      const { stdout, stderr, code } = await box.run(words);
      assert.ok(code !== 2 && (stdout !== "" || words.includes("--quiet")), `${words}: ${stderr}`);
      return stdout;
    },
    suggestionsIn: (reply) =>
      reply.split("\n").filter((line) => line.includes(`${PROGRAM} `))
        .map((line) => line.slice(line.indexOf(PROGRAM))),
    async follow(line) {
      const { code, stdout, stderr } = await box.run(["-c", line], {
        command: [findProgram("sh")],
      });
      assert.ok([0, 75].includes(code) && stdout !== "", `${line}\n${stdout}${stderr}`);
    },
  };
}

export function throughTools(box, mcp) {
  return {
    async run(words) {
      const name = words[0].startsWith("-") ? "spawn" : words.shift();
      const { quiet: _, wait, ...values } = readArguments(await loadCommand(name), words);
      const given = Object.entries(values).map(([key, value]) => [key.replaceAll("-", "_"), value]);
      const args = { ...Object.fromEntries(given), project: box.project };
      let reply = await mcp.call(name, wait === 0 ? { ...args, wait: "0" } : args);
      // A call waits for less time than the guide's commands do.
      while (wait > 0 && /^next: .*again: wait /m.test(reply)) {
        reply = await mcp.follow(reply, "next:");
      }
      return reply;
    },
    suggestionsIn: (reply) => reply.match(/(?<=^\S.*: )\w+ \{".*\}$/gm) ?? [],
    follow: (line) => mcp.follow(line, "^"),
  };
}

/** Gives the page with the replies. `onReply` hears of each before the next command runs. */
export async function replayGuide(box, transport, onReply = () => {}) {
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
      continue;
    }
    for (const [, line] of part.matchAll(/^\$ harness-subagent (.*)$/gm)) {
      const own = line.split(" ").map(ownId).join(" ");
      const reply = await transport.run(split(own));
      const shown = reply.replaceAll(PROGRAM, "harness-subagent").replaceAll(box.home, "~");
      replayed += `$ harness-subagent ${own}\n${shown}`;
      await onReply(reply);
    }
  }
  return replayed;
}

/** Acts on a copy of the home, which holds the project and the runs, and then puts the home back. */
export async function withoutATrace(box, action) {
  const kept = `${box.home}.kept`;
  fs.renameSync(box.home, kept);
  try {
    assert.equal(spawnSync("cp", ["-pRP", kept, box.home]).status, 0);
    await action();
  } finally {
    await box.cancelAll();
    fs.rmSync(box.home, { recursive: true, force: true, maxRetries: 20 });
    fs.renameSync(kept, box.home);
  }
}

/** Without what differs from one run to the next: ids, times, and the space that they take. */
export function steady(page) {
  return page.replace(ID, "ID").replace(/\b[0-9a-f]{6}\b/g, "ID")
    .replace(/\d{4}-\d\d-\d\d [\d:]{8}/g, "TIME").replace(/\b(\d+m\d+s|\d+s|1m)\b/g, "SPAN")
    .replace(/ +/g, " ");
}
