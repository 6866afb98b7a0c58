import assert from "node:assert/strict";
import { readFailure } from "../../lib/capture/limit/failure.ts";
import { readPastedText } from "../../lib/capture/limit/pasted-text.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("capture");
const NOW = "2026-12-31T20:00:00Z";

test("limits, caps, logins and other failures are told apart", () => {
  const kinds = {
    limit: [
      "You've hit your usage limit. Buy more credits or try again later.",
      "You've hit your usage limit for Opus. Switch to a different model or set a Spend Limit.",
      "You've hit your monthly spend limit · your session limit resets 11pm",
      "Too many requests, please wait before retrying",
      "You've hit your session limit · weekly: 40% used",
      "Retrying in 1s\rError: usage limit reached",
      "Too many tokens, please wait before trying again.",
      "Your included usage is exhausted.",
      "This request would exceed your account's rate limit.",
      "Your organization has reached its monthly usage limit.",
      "Free usage exceeded, add credits",
      "Go limit reached",
      "ThrottlingException",
      "You've used all your Copilot Free chat requests for the month.",
      "API Error: Request rejected (429) · slow down",
      "You have used 100% of your quota; quota exhausted",
      '{"type":"error","error":{"type":"rate_limit_error","message":"x"}}',
      '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1798754400}}',
    ],
    billing: [
      "API error (status 402 Payment Required)",
      "Your AI credits balance is too low.",
      "429 insufficient_quota",
      "Your usage allocation has been disabled by your admin",
      "Your seat type doesn't include usage credits",
      "This request exceeds your group's budget",
      "SuperGrok subscription required",
      "Your team doesn't have any credits yet.",
      "Add a payment method to continue",
      "You've reached your additional usage limit for your plan.",
      "Your prepayment credits are depleted.",
      "Increase limits for faster responses You're out of usage.",
    ],
    auth: [
      "When using Vertex AI, you must specify either:",
      "unexpected status 401 Unauthorized",
      "OAuth token has expired",
      "Please sign in to view models",
      "You are not logged into Antigravity.",
      "Invalid auth token",
      "Your apiKeyHelper script is failing",
      "Could not load AWS credentials",
      "AWS credentials expired or invalid",
      "API key not valid. Please pass a valid API key.",
      "This organization has been disabled",
      "Please set an Auth method in your settings",
      "403 The security token included in the request is invalid.",
    ],
    other: [
      "API Error: Server is temporarily limiting requests (not your usage limit) · 429",
      "429: the model is overloaded",
      "Context limit reached",
      "The prompt has too many tokens for this model",
      "You have reached the output token limit",
      "write failed: Disk quota exceeded",
      "Quota exceeded (os error 122)",
      "OS file watch limit reached.",
      "Your request exceeded the model token limit: 262144",
      "429 spend limit unavailable",
      "Flex capacity unavailable.",
      "Your usage limit has reset",
      "Not found; see https://example.com/errors/usage_limit",
      "panic at src/main.rs:429:7",
      "429 Too Many Requests; retrying in 2s",
      '{"type":"assistant","message":{"content":[{"type":"text","text":"usage limit reached"}]}}',
    ],
  };
  for (const [kind, texts] of Object.entries(kinds)) {
    for (const text of texts) {
      assert.equal(readPastedText(text, { now: Date.parse(NOW) })?.kind ?? "other", kind, text);
    }
  }
});

test("a plan's window is waited out whatever is said about credits; a cap alone stops", () => {
  const windows = [
    "You've hit your 5-hour limit · resets 10pm (UTC) · out of usage credits",
    "You've hit your monthly spend limit · raise it in Settings · your 5-hour limit resets 11pm",
    "You've hit your team's shared budget · your Opus limit resets 11pm\n/usage-credits to adjust your monthly spend limit.",
    "You're out of usage credits · resets 11pm",
    "Your credit balance is too low.\nSession limit reached, resets 11pm",
    "Session limit reached, resets 11pm\nYour credit balance is too low.",
    "Usage limit reached. Insufficient balance for extra usage. Resets in 2h.",
    "402 Payment Required: You've reached your 5-hour standard usage limit (resets in 2h 0min).",
    "Check your plan and billing details.\n* Quota exceeded for metric: requests, limit: 10\nPlease retry in 7200s.",
  ];
  for (const text of windows) {
    const { reset } = readFailure(text, { now: Date.parse(NOW), zone: "Europe/Berlin" });
    assert.equal(reset?.at, Date.parse("2026-12-31T22:00:00Z"), text);
  }
  const caps = [
    "You're out of usage credits. Switch to another model to continue.",
    "You've hit your monthly spend limit · resets 11pm",
    "You've hit your spend limit. Your limit will reset at 11pm.",
    "You've hit your individual usage limit · resets 11pm",
    "Daily spend limit reached, resets 11pm",
    "Out of credits. Buy more to raise your rate limit, or try again in 1h.",
    '429 {"type":"rate_limit_error","message":"Budget has been exceeded"}\nRetry-After: 60',
    "Your group's usage limit is set to $0 · ask your admin for a higher limit",
    "Quota exceeded for metric: requests, limit: 0\nPlease retry in 29s.",
    "You have exceeded paid quota",
  ];
  for (const text of caps) {
    const { kind, reset } = readFailure(text, { now: Date.parse(NOW) });
    assert.deepEqual([kind, reset], ["billing", undefined], text);
  }
});

test("an error object is read by its message, and advice after a failure changes nothing", () => {
  const kindOf = (...lines) => readFailure(lines.join("\n"), { now: 0 }).kind;
  assert.equal(
    kindOf("Insufficient balance", "    at call (api.js:1)", "  status: 401"),
    "billing",
  );
  assert.equal(kindOf('"message": "No credits",', '"param": null', "(status code 429)"), "billing");
  assert.equal(kindOf("Something broke", "  code: 429,"), "limit");
  assert.equal(kindOf("Quota exceeded", "Wait, or switch to another /auth method"), "limit");
  assert.equal(kindOf("Weekly limit reached", "Run /login to switch accounts"), "limit");
});
