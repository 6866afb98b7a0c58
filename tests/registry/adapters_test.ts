import assert from "node:assert/strict";
import * as fc from "fast-check";
import { FILES } from "../../lib/health/ask.ts";
import { ADAPTERS, resolveAdapter } from "../../lib/registry/clis.ts";
import { SEEDED, testsOf } from "../support/module-test.ts";

const test = testsOf("registry");

const REQUEST = {
  prompt: "PROMPT",
  promptFile: "PROMPT_FILE",
  logFile: "LOG",
  policyFile: "POLICY",
  user: { home: "HOME", environment: {}, settings: "", files: FILES },
  cwd: "CWD",
  runDirectory: "RUN",
  model: "M",
  effort: "E",
  images: [],
  addDirs: [],
  userArgs: [],
  projectFolders: [],
  web: false,
  readOnly: false,
  timeoutMs: 0,
  sessionId: "ID",
  resuming: true,
};
const line = (name, changes) =>
  resolveAdapter(name).invocation({ ...REQUEST, ...changes }).args.join(" ");

test("each CLI is asked for spawn.sh's permissions and no more", () => {
  const permissions = {
    claude: "-p --permission-mode auto --tools Bash,PowerShell,Read,Edit,Write,NotebookEdit,",
    codex: "exec --approve-for-me --add-dir RUN -C CWD resume -m M",
    grok: "--permission-mode auto -m M --cwd CWD",
    agy: '--mode auto --sandbox --settings {"toolPermission":"proceed-in-sandbox"} --add-dir CWD',
    cursor: "-p --trust --force --output-format stream-json --workspace CWD --add-dir RUN",
    gemini: "--approval-mode auto_edit --policy POLICY",
    opencode: "--dir CWD --agent build",
    copilot: "--allow-tool=write --allow-tool=shell --excluded-tools=task,",
    muse: "exec --json --disable-approval --user-input-auto-resolve",
  };
  for (const [name, expected] of Object.entries(permissions)) {
    assert.ok(line(name).includes(expected), line(name));
    assert.doesNotMatch(
      line(name),
      /bypass|always-approve|danger|yolo|allow-all|--auto\b|trust-workspace|PROMPT\b/,
    );
  }
});

test("codex keeps its sub-agents only at the effort that asks for them", () => {
  assert.match(line("codex"), /agents\.enabled=false/);
  assert.doesNotMatch(line("codex", { effort: "ultra" }), /agents\.enabled/);
});

test("an event of any shape is read without an error", async () => {
  const kind = fc.constantFrom(
    "result",
    "assistant",
    "user",
    "error",
    "tool_call",
    "item.completed",
    "run.usage",
    "tool_use",
    "tool_result",
    "step_finish",
    "session.error",
    "tool.execution_complete",
  );
  const field = fc.constantFrom(
    "message",
    "result",
    "item",
    "usage",
    "payload",
    "part",
    "data",
    "stats",
    "errors",
    "tool_call",
    "error",
  );
  await fc.assert(
    fc.property(
      kind,
      fc.dictionary(field, fc.jsonValue()),
      (type, fields) =>
        ADAPTERS.every((adapter) =>
          Array.isArray(
            adapter.reader().event({ ...fields, type, event: type, payload_type: type }),
          )
        ),
    ),
    SEEDED,
  );
});
