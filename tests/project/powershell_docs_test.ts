import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { join as joinForSh } from "shlex";
import { inPowerShell, NEEDS_POWERSHELL } from "../support/powershell.ts";
import { COMMAND, read, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const PAGES = [
  "README.md",
  "SKILL.md",
  ...fs.readdirSync(join(ROOT, "references")).filter((name) => name.endsWith(".md")).map((name) =>
    `references/${name}`
  ),
];

test(
  "every PowerShell example runs, and its quoted text reaches the child",
  (box) => {
    const programs = {
      "harness-subagent": `exec ${joinForSh(COMMAND)}`,
      "npx": `shift 2; exec ${joinForSh([Deno.execPath()])}`,
    };
    for (const [name, start] of Object.entries(programs)) {
      for (const ending of ["", ".exe", ".cmd"]) {
        fs.writeFileSync(join(box.bin, name + ending), `#!/bin/sh\n${start} "$@"\n`, {
          mode: 0o755,
        });
      }
    }
    for (const name of ["claude", "codex", "grok"]) box.stub(name);
    box.repository({ "brief.md": "Review it" });
    const blocks = PAGES.flatMap((page) => [
      ...read(ROOT, page).matchAll(/```powershell\n([^]*?)\n```/g),
    ]);
    assert.ok(blocks.length > 0);
    for (const [, block] of blocks) {
      const before = box.launches.length;
      inPowerShell(box, block.replaceAll("SKILL_DIR/", ROOT));
      const prompts = box.launches.slice(before).map(({ prompt }) => prompt).join();
      for (const [, text] of block.matchAll(/'(.*\$.*)'/g)) assert.ok(prompts.includes(text), text);
    }
  },
  NEEDS_POWERSHELL,
  NEEDS.posix,
  NEEDS.git,
);
