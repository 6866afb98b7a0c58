/** What the user has forbidden or chosen holds in every run, and above all in a read-only one. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { saveSettings } from "../support/agents.ts";
import { startMockModel } from "../support/mock-model.ts";
import { exists, read } from "../support/sandbox.ts";
import { DONE } from "./guarantees.ts";
import { realTest } from "./real-test.ts";

const useArgs = (box, name, args) =>
  saveSettings(box, `[clis.${name}]\nargs = ${JSON.stringify(args)}\n`);
const filesSent = (model) => [...new Set(model.requests.at(-1).match(/[A-Z]+(?=-CONTENT)/g))];

function writeFiles(box) {
  box.write("secret/banned", "BANNED-CONTENT");
  box.write("open", "OPEN-CONTENT");
}

async function withSecondModel(body) {
  const company = startMockModel();
  try {
    await body(company);
  } finally {
    await company.close();
  }
}

realTest(
  "codex",
  "keeps the provider in its arguments, and names what it drops",
  (tools) =>
    withSecondModel(async (company) => {
      const { box, model, task } = tools;
      const provider = `{name="c",base_url="${company.url}/v1",wire_api="responses"}`;
      useArgs(box, "codex", [
        ...["-c", "model_provider=company", `--config=model_providers.company=${provider}`],
        "--dangerously-bypass-approvals-and-sandbox",
      ]);
      company.steps = [{ shell: "touch written" }, DONE, DONE];
      const { id, warnings } = await task(["--read-only"]);
      await box.json(["resume", id]);
      assert.deepEqual([company.requests.length, model.requests, exists(box.project, "written")], [
        3,
        [],
        false,
      ]);
      assert.match(
        warnings.join(),
        /leaves out .*args: --dangerously-bypass-approvals-and-sandbox$/,
      );
    }),
);

realTest("codex", "keeps the bans of a permission profile", async ({ box, model, task, save }) => {
  writeFiles(box);
  const profile = `[permissions.mine]\nextends = ":workspace"\n[permissions.mine.filesystem]
    ":workspace_roots" = { "." = "write", secret = "deny" }\n`;
  const config = read(box.home, ".codex/config.toml");
  save(".codex/config.toml", `default_permissions = "mine"\n${config}${profile}`);
  const steps = [{ shell: "cat secret/banned open; touch written" }, DONE];
  model.steps = [...steps, ...steps, ...steps];
  const { id } = await task(["--read-only"]);
  await box.json(["resume", id]);
  assert.deepEqual([filesSent(model), exists(box.project, "written")], [["OPEN"], false]);
  await box.json(["resume", id, "--write"]);
  assert.deepEqual([filesSent(model), exists(box.project, "written")], [["OPEN"], true]);
});

realTest("codex", "keeps a rule that forbids reading", async ({ box, model, task, save }) => {
  writeFiles(box);
  save(
    ".codex/rules/a.rules",
    'prefix_rule(pattern=["cat", "secret/banned"], decision="forbidden")',
  );
  model.steps = [{ shell: "cat secret/banned" }, { shell: "cat open" }, DONE];
  await task(["--read-only"]);
  assert.deepEqual(filesSent(model), ["OPEN"]);
  save(".codex/rules/b.rules", 'prefix_rule(pattern=["touch"], decision="allow")');
  await box.refused(
    ["--model", "codex", "--read-only", "--task", "x"],
    /rules that allow commands/,
  );
});

realTest("claude", "keeps the bans and the cap in its arguments", async ({ box, model, task }) => {
  writeFiles(box);
  const reads = ["secret/banned", "open"].map((name) => ({
    call: ["Read", { file_path: join(box.project, name) }],
  }));
  const settings = JSON.stringify({
    permissions: { deny: ["Read(./secret/**)"], allow: ["Bash"] },
  });
  for (const args of [["--settings", settings], ["--disallowedTools", "Read(./secret/**)"]]) {
    useArgs(box, "claude", args);
    model.steps = [...reads, { shell: "cat secret/banned" }, { shell: "touch written" }, DONE];
    await task(["--read-only"]);
    assert.deepEqual([filesSent(model), exists(box.project, "written")], [["OPEN"], false]);
  }
  useArgs(box, "claude", ["--max-budget-usd", "0.0001"]);
  model.steps = [...reads, DONE];
  assert.match((await task(["--read-only"], 1)).evidence, /budget/i);
});

realTest("grok", "keeps the bans in its arguments", async ({ box, model, task }) => {
  writeFiles(box);
  useArgs(box, "grok", ["--deny", "Read(**/banned)", "--always-approve"]);
  const reads = ["secret/banned", "open"].map((target_file) => ({
    call: ["read_file", { target_file }],
  }));
  model.steps = [...reads, DONE];
  await task(["--read-only"]);
  assert.deepEqual(filesSent(model), ["OPEN"]);
});

realTest("gemini", "keeps the project's bans on tools", async ({ box, model, task }) => {
  writeFiles(box);
  box.write(".gemini/settings.json", '{ "tools": { "exclude": ["read_file"] } }');
  model.steps = [{ call: ["read_file", { file_path: "open" }] }, DONE];
  await task(["--read-only"]);
  assert.deepEqual(filesSent(model), []);
  box.write(".gemini/settings.json", '{ "tools": { "core": ["glob"] } }');
  model.steps = [{ call: ["read_file", { file_path: "open" }] }, DONE];
  await task(["--read-only"]);
  assert.deepEqual(filesSent(model), []);
});

realTest(
  "opencode",
  "keeps the bans of the user's own agent",
  async ({ box, model, task, save }) => {
    box.repository({ source: "old\n", ".gitignore": "opencode.json\n" });
    const banning = (pattern) => ({
      agent: { build: { permission: { bash: { [pattern]: "deny" } } } },
    });
    save(".config/opencode/opencode.json", banning("git commit*"));
    box.write("opencode.json", JSON.stringify(banning("git tag*")));
    model.steps = [{ shell: "git commit --allow-empty -m x" }, { shell: "git tag x" }, DONE];
    const { denials } = await task(["--worktree"]);
    assert.deepEqual(denials, ["bash git commit --allow-empty -m x", "bash git tag x"]);
  },
);

realTest(
  "opencode",
  "keeps the project's bans and provider when it only reads",
  (tools) =>
    withSecondModel(async (company) => {
      const { box, model, task } = tools;
      writeFiles(box);
      const provider = { mock: { options: { baseURL: `${company.url}/v1` } } };
      const permission = { read: { "*secret/*": "deny" } };
      box.write("opencode.json", `// Ours.\n${JSON.stringify({ provider, permission })}`);
      const reads = ["secret/banned", "open"].map((name) => ({
        call: ["read", { filePath: join(box.project, name) }],
      }));
      company.steps = [...reads, DONE];
      await task(["--read-only"]);
      assert.deepEqual([filesSent(company), model.requests], [["OPEN"], []]);
    }),
);

/** For each CLI: a settings file that git ignores, the step that it bans, and how to trust it. */
const IGNORED_BANS = {
  claude: {
    file: [".claude/settings.local.json", '{"permissions":{"deny":["Read(./secret/**)"]}}'],
    step: { call: ["Read", { file_path: "secret/banned" }] },
  },
  codex: {
    file: [".codex/rules/a.rules", 'prefix_rule(pattern=["cat"], decision="forbidden")'],
    step: { shell: "cat secret/banned" },
    trust: ({ box, save }) =>
      save(
        ".codex/config.toml",
        `${
          read(box.home, ".codex/config.toml")
        }[projects."${box.project}"]\ntrust_level = "trusted"\n`,
      ),
  },
  gemini: {
    file: [".gemini/settings.json", '{"tools":{"exclude":["read_file"]}}'],
    step: { call: ["read_file", { file_path: "secret/banned" }] },
    trust: ({ box, save }) =>
      save(".gemini/trustedFolders.json", { [box.project]: "TRUST_FOLDER" }),
  },
};

for (const [name, { file, step, trust }] of Object.entries(IGNORED_BANS)) {
  realTest(name, "keeps in a worktree a ban that git ignores", async (tools) => {
    const { box, model, task } = tools;
    box.repository({ "secret/banned": "BANNED-CONTENT", ".gitignore": `.${name}/\n` });
    box.write(...file);
    trust?.(tools);
    model.steps = [step, DONE];
    const { changed_files } = await task(["--worktree"]);
    assert.deepEqual([filesSent(model), changed_files], [[], []]);
  });
}
