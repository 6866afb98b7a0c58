/** The scripted model's replies in Gemini's protocol, and in OpenAI's chat completions. */

function stream(events, tail = "") {
  const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(text + tail, { headers: { "content-type": "text/event-stream" } });
}

const secondsUntil = (epoch) => Math.max(epoch - Math.floor(Date.now() / 1000), 0);

function geminiRefusal({ resetsAt, billing, badKey }) {
  const refuse = (code, status, message, details = []) =>
    Response.json({ error: { code, status, message, details } }, { status: code });
  if (badKey) {
    return refuse(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.");
  }
  if (billing) {
    return refuse(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap.");
  }
  const message = `Quota exhausted. Your quota will reset after ${secondsUntil(resetsAt)}s.`;
  return refuse(429, "RESOURCE_EXHAUSTED", message, [{
    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
    reason: "QUOTA_EXHAUSTED",
    domain: "cloudcode-pa.googleapis.com",
  }]);
}

export function geminiReply(step, model) {
  const { text, shell, write, call, resetsAt, billing, badKey, stopReason = "STOP" } = step;
  if (resetsAt || billing || badKey) return geminiRefusal(step);
  const [name, args] = call ?? (shell && ["run_shell_command", { command: shell }]) ??
    (write && ["write_file", { file_path: write[0], content: write[1] }]) ?? [];
  const parts = [name ? { functionCall: { name, args } } : { text }];
  return stream([{
    candidates: [{ content: { role: "model", parts }, finishReason: stopReason ?? undefined }],
    usageMetadata: {
      promptTokenCount: 100,
      cachedContentTokenCount: 30,
      candidatesTokenCount: 15,
      thoughtsTokenCount: 5,
      totalTokenCount: 120,
    },
    modelVersion: model,
  }]);
}

function chatRefusal({ resetsAt, billing, badKey }) {
  const refuse = (status, type, message, headers) =>
    Response.json({ error: { type, code: type, message } }, { status, headers });
  if (badKey) return refuse(401, "invalid_api_key", "Incorrect API key provided.");
  if (billing) return refuse(402, "insufficient_quota", "Insufficient balance.");
  const seconds = secondsUntil(resetsAt);
  const message = `The usage limit has been reached. It will reset in ${seconds} seconds.`;
  return refuse(429, "usage_limit_reached", message, { "retry-after": "3600" });
}

/** `body` is the request, whose tools show which CLI is asking. */
export function chatReply(step, body) {
  const { text, shell, write, call, resetsAt, billing, badKey, stopReason } = step;
  if (resetsAt || billing || badKey) return chatRefusal(step);
  const writeCall = ([path, content]) =>
    body.includes("<current_datetime>")
      ? ["create", { path, file_text: content }]
      : ["write", { filePath: path, content }];
  const [name, input] = call ?? (shell && ["bash", { command: shell, description: "step" }]) ??
    (write && writeCall(write)) ?? [];
  const id = `call_${crypto.randomUUID().slice(0, 8)}`;
  const toolCall = {
    index: 0,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  };
  const model = step.model ?? JSON.parse(body).model;
  const chunk = (delta, finish_reason = null, usage) => (
    {
      id,
      object: "chat.completion.chunk",
      created: 1,
      model,
      choices: [{ index: 0, delta, finish_reason }],
      usage,
    }
  );
  if (stopReason === null) return stream([chunk({ role: "assistant", content: text })]);
  return stream([
    chunk({ role: "assistant", ...(name ? { tool_calls: [toolCall] } : { content: text }) }),
    chunk({}, stopReason ?? (name ? "tool_calls" : "stop"), {
      prompt_tokens: step.inputTokens ?? 100,
      prompt_tokens_details: { cached_tokens: 30 },
      completion_tokens: 20,
      completion_tokens_details: { reasoning_tokens: 5 },
      total_tokens: (step.inputTokens ?? 100) + 20,
    }),
  ], "data: [DONE]\n\n");
}
