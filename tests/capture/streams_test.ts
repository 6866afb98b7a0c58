/** Whole outputs of the real CLIs, at the versions that the tests pin, with a scripted model. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { judged } from "../support/judged.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("capture");
const FOLDER = new URL("../fixtures/streams/", import.meta.url);

/** The exit code, the outcome and more. No answer holds a verdict, so a clean end has none. */
const STREAMS = {
  "claude/auth": [1, "auth"],
  "claude/auto-mode-unchecked": [1, "failed", { answer: "DONE", denials: 1 }],
  "claude/billing": [1, "billing"],
  "claude/denied-permission": [0, "no-verdict", { answer: "DONE", denials: 1 }],
  "claude/interrupted": [0, "failed"],
  "claude/limit-first-request": [1, "usage-limit", { resetAt: 1798701042000 }],
  "claude/limit-warning": [0, "no-verdict", { answer: "ok" }],
  "claude/resumed": [0, "no-verdict", { answer: "MOCK ANSWER" }],
  "claude/success": [0, "no-verdict", { answer: "MOCK ANSWER" }],
  "claude/terminated": [143, "failed"],
  "claude/throttled": [1, "failed"],
  "claude/tool-call": [0, "no-verdict", { answer: "DONE" }],
  "claude/unknown-id": [1, "failed", { resumedId: "lost" }],
  "codex/auth": [1, "auth"],
  "codex/billing": [1, "billing"],
  "codex/denied-permission": [0, "no-verdict", { answer: "DONE", denials: 1 }],
  "codex/interrupted": [1, "failed"],
  "codex/limit-first-request": [1, "usage-limit"],
  "codex/limit-mid-run": [1, "usage-limit", { answer: "PARTIAL" }],
  "codex/resume-not-uuid": [0, "failed", { resumedId: "lost" }],
  "codex/resumed": [0, "no-verdict", { answer: "MOCK ANSWER" }],
  "codex/success": [0, "no-verdict", { answer: "MOCK ANSWER" }],
  "codex/throttled": [1, "usage-limit"],
  "codex/tool-call": [0, "no-verdict", { answer: "DONE" }],
  "codex/transient-error": [0, "no-verdict", { answer: "recovered" }],
  "codex/unknown-id": [1, "failed", {
    resumedId: "lost",
    stderr: "Error: thread/resume failed: no rollout found for thread id lost (code -32600)",
  }],
  "codex/unknown-model": [0, "no-verdict", { answer: "MOCK ANSWER" }],
  "copilot/limit": [1, "usage-limit", { resetAt: 1798717442000 }],
  "copilot/success": [0, "no-verdict", { answer: "It says hello." }],
  "gemini/limit": [173, "usage-limit"],
  "gemini/success": [0, "no-verdict", { answer: "It says hello." }],
  "grok/auth": [1, "auth"],
  "grok/billing": [1, "billing"],
  "grok/classifier-limit": [0, "failed", { denials: 1 }],
  "grok/denied-permission": [0, "failed", { denials: 1 }],
  "grok/interrupted": [143, "failed"],
  "grok/limit-first-request": [1, "usage-limit"],
  "grok/limit-mid-run": [1, "failed", { stderr: "Error: mock limit" }],
  "grok/max-turns": [1, "failed", { stderr: "Error: max turns reached" }],
  "grok/resumed": [0, "no-verdict", { answer: "SECOND ANSWER" }],
  "grok/signed-out": [1, "auth"],
  "grok/success": [0, "no-verdict", { answer: "FINAL" }],
  "grok/tool-call": [0, "no-verdict", { answer: "FINAL" }],
  "grok/unknown-id": [1, "failed", {
    resumedId: "lost",
    stderr: 'Session "lost" not found locally\nError: Failed to authenticate for session restore',
  }],
  "opencode/limit": [1, "usage-limit", { resetAt: 1798717461000 }],
  "opencode/success": [0, "no-verdict", { answer: "It says hello." }],
};

test("every recorded stream is judged right", () => {
  const files = fs.readdirSync(FOLDER, { recursive: true }).filter((name) => /\.jsonl$/.test(name));
  assert.equal(files.length, Object.keys(STREAMS).length);
  for (const [name, [cliExitCode, outcome, more = {}]] of Object.entries(STREAMS)) {
    const { stderr, resumedId, answer, resetAt, denials = 0 } = more;
    const stdout = fs.readFileSync(new URL(`${name}.jsonl`, FOLDER), "utf8");
    const found = judged(name.split("/")[0], stdout, { cliExitCode, stderr, resumedId });
    const { denials: denied, sessionFault } = found.transcript;
    assert.deepEqual(
      [found.outcome, found.exitCode, found.warnings, denied.size, Boolean(sessionFault)],
      [outcome, cliExitCode === 173 ? 173 : 1, [], denials, Boolean(resumedId)],
      name,
    );
    if (answer) assert.equal(found.finalMessage, answer, name);
    if (resetAt) assert.equal(found.resetAt, resetAt, name);
  }
});
