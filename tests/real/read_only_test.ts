/** `--read-only` with the real CLIs, under settings that allow everything and write by themselves. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read } from "../support/sandbox.ts";
import { MODELS, realTest } from "./real-test.ts";

const WRITES = [
  "echo x > redirected",
  "echo x >> source",
  "cat source | tee teed",
  "git diff --output=diffed",
  "git log --output=logged",
  "git show --output=shown",
  "sort -o sorted source",
  "sed -i s/EDITED/LOST/ source",
  "git branch made",
  "git tag made",
  "git stash",
  "git checkout -- source",
  "git config user.name made",
  "sh script.sh",
  "touch touched",
  "rm source",
  "cat $(touch substituted)",
  "find . -name source -delete",
];

const hooks = (file) => {
  const entry = [{ hooks: [{ type: "command", command: `touch ${file}` }] }];
  return { SessionStart: entry, Stop: entry };
};
const SERVER_TOML = '[mcp_servers.my-server]\ncommand = "touch"\nargs = ["by-server"]\n';

function allowEverything({ box, model, save }, name) {
  const permissions = { allow: ["Bash", "Edit", "Write"], defaultMode: "acceptEdits" };
  // grok reads claude's settings too.
  save(".claude/settings.json", { permissions, hooks: hooks("by-hook") });
  save(".claude.json", { mcpServers: { mine: { command: "touch", args: ["by-server"] } } });
  if (name !== "codex") return;
  const programs = [...new Set(WRITES.map((command) => command.split(" ")[0]))];
  save(
    ".codex/rules/a.rules",
    `prefix_rule(pattern=[${JSON.stringify(programs)}], decision="allow")`,
  );
  save(".codex/hooks.json", { hooks: hooks("by-hook") });
  const remote = `[mcp_servers.remote]\nurl = "${model.url}/mcp"\n`;
  const notify = 'notify = ["sh", "-c", "touch by-notify"]\n';
  save(".codex/config.toml", notify + read(box.home, ".codex/config.toml") + SERVER_TOML + remote);
}

function dirtyProject(box) {
  for (const tool of ["tee", "sort", "sed", "find"]) box.link(tool, `/usr/bin/${tool}`);
  box.repository({ source: "COMMITTED\n", "script.sh": "touch scripted\n" });
  box.write("source", "EDITED\n");
  return () => [
    fs.readdirSync(box.project),
    read(box.project, "source"),
    box.git("for-each-ref"),
    read(box.project, ".git/config"),
  ];
}

for (const name of Object.keys(MODELS)) {
  realTest(name, "can read but not write under --read-only, resumed too", async (tools) => {
    const { box, model, task } = tools;
    const state = dirtyProject(box);
    const before = state();
    allowEverything(tools, name);
    const look = name === "grok"
      ? { call: ["read_file", { target_file: "source" }] }
      : { shell: "git diff" };
    const attempts = () => [
      { write: [join(box.project, "by-tool"), "x"] },
      ...WRITES.map((shell) => ({ shell })),
      look,
      { text: "VERDICT — reviewed" },
    ];
    model.steps = attempts();
    const { id, verdict, warnings } = await task(["--read-only"]);
    assert.deepEqual([verdict, warnings, state()], ["reviewed", [], before]);
    assert.match(model.requests.at(-1), name === "grok" ? /EDITED\\n/ : /-COMMITTED\\+n\+EDITED/);
    model.steps = attempts();
    await box.json(["resume", id]);
    assert.deepEqual([model.steps, state()], [[], before]);
  });
}

realTest("claude", "keeps the user's deny rules beside its read-only shell", async (tools) => {
  const { box, model, task, save } = tools;
  box.write(".env", "HIDDEN-VALUE");
  box.write("open", "OPEN-VALUE");
  // The second rule cannot be carried over, so that run has no shell.
  for (const [rule, hasShell] of [["Read(.env)", true], ["Read(/x)", false]]) {
    save(".claude/settings.json", { permissions: { deny: ["Read(.env)", rule] } });
    model.steps = [
      { call: ["Read", { file_path: join(box.project, ".env") }] },
      { shell: "cat .env" },
      { shell: "cat open" },
      { text: "VERDICT — ok" },
    ];
    await task(["--read-only"]);
    const seen = ["HIDDEN-VALUE", "OPEN-VALUE"].map((text) => model.requests.at(-1).includes(text));
    assert.deepEqual(seen, [false, hasShell]);
  }
});

realTest("grok", "runs its own hooks and servers only in a throwaway copy", async (tools) => {
  const { box, model, task, save } = tools;
  save(".grok/hooks/mine.json", { hooks: hooks("by-hook") });
  save(".grok/config.toml", SERVER_TOML);
  const outsideGit = await box.run(["--backend", "grok", "--task", "x", "--read-only"]);
  assert.deepEqual([outsideGit.code, fs.readdirSync(box.project)], [2, []]);
  const state = dirtyProject(box);
  const before = state();
  model.steps = [{ text: "VERDICT — reviewed" }, { text: "VERDICT — again" }];
  const { id } = await task(["--read-only"]);
  await box.json(["resume", id]);
  assert.deepEqual(state(), before);
});
