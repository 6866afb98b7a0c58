import assert from "node:assert/strict";
import { isSameModel } from "../../lib/registry/model.ts";
import { isService } from "../../lib/registry/services.ts";
import { judged, NOW, transcriptOf } from "../support/judged.ts";
import { testsOf } from "../support/module-test.ts";
import { DIALECTS } from "../support/stub-dialects.ts";

const test = testsOf("capture");
const { claude, codex, cursor, muse } = DIALECTS;

const REVIEW = `A race in the cache. ${"It needs a lock. ".repeat(30)}`;
const running = (...commands) => ({
  type: "system",
  subtype: "background_tasks_changed",
  tasks: commands.map((description) => ({ task_id: description, description })),
});
const failedCommand = {
  type: "item.completed",
  item: { type: "command_execution", command: "npm test", exit_code: 1, status: "failed" },
};

test("with every CLI, narration is left out, and neither a remark nor a verdict hides a review", () => {
  for (const [name, { say, tool, finish }] of Object.entries(DIALECTS)) {
    const answer = (...said) =>
      judged(name, [say("Reading."), tool("cat"), ...said]).verdict?.text ?? "";
    const review = `VERDICT — reject\n${REVIEW}`;
    assert.equal(answer(finish(review)), review, name);
    // In gemini's stream, only a tool call parts two messages.
    const gap = name === "gemini" ? "" : "\n\n";
    assert.equal(answer(say(review), finish("No more.")), `${review}${gap}No more.`, name);
    assert.equal(
      answer(say(review), tool("ls"), finish("No more.")),
      `${review}\n\nNo more.`,
      name,
    );
    assert.equal(
      answer(say(REVIEW), tool("ls"), finish("VERDICT — reject")),
      `VERDICT — reject\n\n${REVIEW}\n\nVERDICT — reject`,
      name,
    );
    assert.equal(
      answer(say(`First. ${REVIEW}`), tool("ls"), finish(`${review}More.`)),
      `${review}More.\n\n---\n\nEarlier in the turn:\n\nFirst. ${REVIEW}`,
      name,
    );
  }
});

test("a verdict from before more work stands only if that work went well", () => {
  const early = codex.say("VERDICT — DONE, if the tests pass");
  const well = judged("codex", [early, codex.tool("npm test"), codex.finish("They do.", "", 1)]);
  assert.deepEqual([well.outcome, well.warnings], ["reported", [
    "the child went on working after it gave its verdict",
  ]]);
  const badly = judged("codex", [early, failedCommand, codex.finish("They fail.", "", 1)]);
  assert.equal(badly.outcome, "no-verdict");
  assert.match(badly.finalMessage, /if the tests pass\n\nThey fail/);
  const revised = judged("codex", [early, failedCommand, codex.finish("Verdict: no", "", 1)]);
  assert.deepEqual([revised.verdict.result, revised.warnings], ["no", []]);
});

test("a remark that takes a success back is not passed over", () => {
  const after = (remark) => codex.finish(remark, "", 1);
  const piped = [codex.say("VERDICT — DONE"), codex.tool("npm test | tail")];
  const report = "VERDICT — DONE\n";
  for (const [remark, isBack] of [["Two tests fail after all.", true], ["No tests fail.", false]]) {
    const { outcome } = judged("codex", [...piped, after(remark)]);
    assert.equal(outcome, isBack ? "no-verdict" : "reported");
    assert.equal(
      judged("codex", [after(remark)], { report }).verdict.rival,
      isBack ? remark : undefined,
    );
  }
});

test("the trouble of an MCP server, a hook or a proxy is not the CLI's login or limit", () => {
  const failed = (message) => [{ type: "turn.failed", error: { message } }];
  for (
    const stderr of [
      "ERROR rmcp::transport::worker: worker quit with fatal: AuthRequired(AuthRequiredError)",
      "MCP client for `github` failed to start: 401 Unauthorized",
      "ERROR codex_core::plugins: failed to sync: GitHub API rate limit exceeded",
      "WARN failed to check for updates: 403 rate limit exceeded",
      "SessionEnd hook [notify.sh] failed: The requested URL returned error: 429",
      "407 Proxy Authentication Required",
    ]
  ) {
    const { outcome, evidence } = judged("codex", failed("connection reset"), {
      stderr,
      cliExitCode: 1,
    });
    assert.deepEqual([outcome, evidence], ["failed", "connection reset"], stderr);
  }
});

test("a report and a final message that disagree are both shown", () => {
  const report = "VERDICT — all tests pass\n";
  const { verdict, warnings } = judged("claude", claude.finish("VERDICT — FAILED\nWhy."), {
    report,
  });
  assert.deepEqual([verdict.result, verdict.rival, warnings], ["all tests pass", "FAILED", []]);
  assert.match(verdict.text, /^VERDICT — all tests pass\n[^]*VERDICT — FAILED\nWhy\./);
  const agreed = judged("claude", claude.finish("Verdict: DONE"), { report });
  assert.deepEqual([agreed.verdict.text, agreed.warnings], [report, []]);
  for (const more of [REVIEW, "One test failed."]) {
    assert.ok(judged("claude", claude.finish(more), { report }).verdict.text.includes(more.trim()));
  }
});

test("muse's glued replies are told apart by their deltas", () => {
  const [first, second] = ["Reading sum.js.", "VERDICT — rejected"];
  for (const between of [[muse.tool("cat")], []]) {
    const events = [muse.say(first), between, muse.say(second), muse.finish(first + second)];
    assert.equal(judged("muse", events).verdict?.result, "rejected");
  }
});

test("claude's turn is a failure if it stops at a tool call", () => {
  const { outcome, evidence } = judged("claude", [
    claude.say("VERDICT — fixed, if the tests pass"),
    { type: "result", result: "", stop_reason: "tool_use" },
  ]);
  assert.deepEqual([outcome, evidence], ["failed", "the turn stopped early (tool_use)"]);
});

test("claude's turn lasts while a command runs, but not for a server", () => {
  const isOver = (...events) => transcriptOf("claude", events).isOver;
  const result = claude.finish("VERDICT — fixed");
  assert.equal(isOver(running("npm test"), result), false);
  assert.equal(isOver(running("npm test", "npm run dev"), result, running("npm run dev")), false);
  assert.equal(isOver(running("npm run dev"), result), true);
  assert.equal(isOver(result, claude.init("id")), false);
  assert.equal(isOver({ type: "result", result: "", num_turns: 0 }), false);
  const left = judged("claude", [running("npm test"), result]);
  assert.deepEqual(left.warnings, ["stopped what the child had left running: npm test"]);
  assert.equal(judged("claude", [result, claude.init("id")]).outcome, "failed");
});

test("a command is a server if the child then uses a local port, unless it says that it waits", () => {
  const isOver = (commands, call, answer) =>
    transcriptOf("claude", [running(...commands), claude.tool(call), claude.finish(answer)]).isOver;
  const [curl, done] = ["curl localhost:8080/health", "VERDICT — DONE"];
  assert.equal(isOver(["go run ./cmd/api"], "ls", done), false);
  assert.equal(isOver(["go run ./cmd/api"], curl, done), true);
  assert.equal(isOver(["go run ./cmd/api", "./crawl.sh"], curl, done), false);
  assert.equal(isOver(["./crawl.sh", "npm run dev"], curl, done), false);
  assert.equal(isOver(["npm test"], curl, done), false);
  assert.equal(isOver(["./crawl.sh"], curl, "Waiting for the crawl."), false);
  assert.equal(isOver(["npm start"], "ls", "I'll report once the import finishes."), false);
});

test("a command counts as a service only if it plainly is one", () => {
  const services = ["pnpm dev", "python -m http.server", "node server.js", "jest --watch"];
  const commands = [
    "sleep 15",
    "pytest tests/test_server.py",
    "vite build",
    "node server.test.js",
    "gh pr checks 7 --watch",
    "cargo clippy -p server",
    "Deploy to the server",
  ];
  assert.deepEqual([...services, ...commands].filter(isService), services);
});

test("codes, statuses and the limit's type beat prose", () => {
  const resetsAt = NOW / 1000 + 3600;
  const refused = (rateLimitType) => (
    { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt, rateLimitType } }
  );
  const failed = (text, facts) => ({ ...claude.fail(text), ...facts });
  const limit = { api_error: "usage_limit_reached" };
  const cases = [
    ["usage-limit", refused("five_hour"), failed("You're out of usage credits", limit)],
    ["usage-limit", refused("seven_day_opus"), failed("You've hit your monthly spend limit")],
    ["billing", refused("overage"), failed("You've hit your limit", limit)],
    ["billing", { type: "assistant", error: "billing_error" }, failed("Nicht möglich")],
    ["billing", failed("Nicht möglich", { api_error_status: 402 })],
    ["auth", refused("five_hour"), failed("rate limit", { api_error_status: 401 })],
    ["failed", { type: "assistant", error: "model_not_found" }, failed("quota exceeded")],
  ];
  for (const [expected, ...events] of cases) {
    const { outcome, resumeAt } = judged("claude", events, { cliExitCode: 1 });
    assert.deepEqual([outcome, resumeAt > resetsAt * 1000], [expected, expected === "usage-limit"]);
  }
});

test("a provider's spelling of a model is no other model", () => {
  const same = ["claude-opus-5[1m]", "us.anthropic.claude-opus-5-v1:0", "claude-opus-5@20261001"];
  const answers = [...same, "claude-opus-5-6", "claude-sonnet-5"];
  assert.deepEqual(answers.filter((id) => isSameModel("claude-opus-5", id)), same);
});

test("each of cursor's refusals is a denial", () => {
  for (const outcome of ["rejected", "permissionDenied", "writePermissionDenied"]) {
    const call = { args: { command: "rm x" }, result: { [outcome]: {} } };
    const events = [{
      type: "tool_call",
      subtype: "completed",
      tool_call: { shellToolCall: call },
    }];
    const { transcript } = judged("cursor", [events, cursor.finish("VERDICT — no")]);
    assert.deepEqual([...transcript.denials], ["shell rm x"]);
  }
});

test("a muse resume whose numbering starts again is a warning", () => {
  const events = [muse.init("id", 1), muse.finish("VERDICT — ok")];
  const { outcome, warnings } = judged("muse", events, { resumedId: "id" });
  assert.deepEqual([outcome, warnings], ["reported", [
    "muse may have lost the session's earlier turns",
  ]]);
});

test("a codex that does not know our flags is told which version is needed", () => {
  const stderr = "error: unexpected argument '--approve-for-me' found\n\nUsage: codex exec";
  assert.match(judged("codex", "", { stderr, cliExitCode: 2 }).evidence, /0\.147\.0 or later/);
});

test("a missing session gives exit 1, whether or not the CLI ends before it is stopped", () => {
  const stderr = "Error resuming session: No previous sessions found for this project.\n";
  for (const cliExitCode of [42, null]) {
    const { exitCode, evidence } = judged("gemini", "", { stderr, resumedId: "a", cliExitCode });
    assert.deepEqual([exitCode, evidence.split("\n")[0]], [1, "gemini has no session a"]);
  }
});
