/** What gemini, opencode and copilot say that a scripted model cannot bring about in a few seconds. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { judged, transcriptOf } from "../support/judged.ts";
import { testsOf } from "../support/module-test.ts";
import { DIALECTS } from "../support/stub-dialects.ts";

const test = testsOf("capture");
const { gemini, opencode, copilot } = DIALECTS;

const logged = (level, message, more = "") =>
  `timestamp=2026-12-31T11:04:16.243Z level=${level} run=162b5cd5 message=${message} ` +
  `providerID=own modelID=m session.id=ses_1 small=false agent=a mode=primary${more}\n`;
const REQUEST = logged("INFO", "stream");
const refused = (text) =>
  logged("ERROR", '"stream error"', ` error.error="AI_APICallError: ${text}"`);

test("opencode is given time to retry, and its silent sleep then ends as a limit", () => {
  const transcript = transcriptOf("opencode", "");
  const after = (line) => (transcript.readStderr(Buffer.from(line)), transcript.isOver);
  const limit = refused("Monthly usage limit reached");
  assert.deepEqual([REQUEST, limit, REQUEST, limit].map(after), [false, true, false, true]);
  assert.ok(transcript.patienceMs > 60_000);
  assert.equal(transcript.sessionId, "ses_1");
  const stderr = REQUEST + limit;
  assert.equal(judged("opencode", "", { stderr, cliExitCode: null }).outcome, "usage-limit");
  const later = judged("opencode", opencode.finish("VERDICT — a summary"), { stderr });
  assert.equal(later.outcome, "usage-limit");
});

test("opencode's turn goes on after a summary, and after a step that called a tool", () => {
  const [start, , stop] = opencode.finish("");
  for (const events of [[opencode.finish("Summary."), start], [start, opencode.tool("ls"), stop]]) {
    assert.equal(transcriptOf("opencode", events).isOver, false);
    assert.equal(judged("opencode", events).outcome, "failed");
  }
});

test("what a child ran is no evidence of a limit, though the CLI logs it", () => {
  const command = "echo You have hit your usage limit";
  const logs = {
    opencode: logged("INFO", "evaluated", ` pattern="${command}"`) +
      `! permission requested: bash (${command}); auto-rejecting\n`,
    gemini:
      `Session ID: 1\n[MESSAGE_BUS] ${command}\n${command}\nError executing tool: ${command}\n`,
  };
  for (const [name, stderr] of Object.entries(logs)) {
    const { outcome, evidence } = judged(name, "", { stderr, cliExitCode: 1 });
    assert.deepEqual([outcome, evidence], ["failed", "the CLI exited with code 1"], name);
  }
});

test("a turn that was cut off fails, though the result says that all is well", () => {
  const [answer, result] = gemini.finish("VERDICT — DONE");
  const loop = { type: "error", severity: "warning", message: "Loop detected, stopping execution" };
  const blocked = { type: "error", severity: "error", message: "The response was blocked." };
  for (const error of [loop, blocked]) {
    const status = error === loop ? "success" : "error";
    const found = judged("gemini", [answer, error, { ...result, status }]);
    assert.deepEqual([found.outcome, found.evidence], ["failed", error.message]);
  }
  const [said, end] = copilot.finish("VERDICT — DONE", "id", 1);
  assert.equal(judged("copilot", [said, { type: "abort", data: {} }, end]).outcome, "failed");
});

test("a CLI that refuses our flags is named with the version needed", () => {
  const usageErrors = {
    gemini: "Unknown arguments: session-id, sessionId",
    opencode: "opencode run [message..]\n\nrun opencode with a message",
    copilot: "error: unknown option '--usage-output-file'",
  };
  for (const [name, stderr] of Object.entries(usageErrors)) {
    const { evidence } = judged(name, "", { stderr, cliExitCode: 1 });
    assert.match(evidence, RegExp(`${name} [\\d.]+ or later is needed`));
  }
});

test("copilot's answer fails if its last part never came whole", () => {
  const events = [
    { type: "assistant.message_delta", data: { deltaContent: "VERDICT — done, but" } },
    { type: "assistant.turn_end", data: {} },
    { type: "result", exitCode: 0 },
  ];
  const { outcome, evidence } = judged("copilot", events);
  assert.deepEqual([outcome, evidence], ["failed", "the answer was cut short"]);
});
