/** One scripted model server for all the real CLIs, on loopback. */
import { chatReply, geminiReply } from "./mock-chat.ts";

/**
 * A step is `{ text }`, `{ shell }`, `{ write: [path, content] }`, `{ call: [tool, input] }`,
 * `{ resetsAt }` for a usage limit, `{ billing: true }`, `{ hangs: true }`, or a function from
 * the request's text to one of these.
 * After the last step the model says "Done." A step may add `delayMs`, a promise to come `after`, and reply
 * `headers`; for claude a `stopReason`; for codex `more` messages; for grok, that it is `dropped`.
 * gemini, opencode and copilot also take `{ badKey: true }` and a `stopReason`.
 */
export function startMockModel() {
  const closing = Promise.withResolvers();
  const close = () => {
    closing.resolve();
    return server.shutdown();
  };
  const model = { steps: [], requests: [], url: "", close };
  const nextStep = (body, headers) => {
    model.requests.push(body);
    const [step = { text: "Done." }] = model.steps;
    const reply = typeof step === "function" ? step(body, headers) : step;
    // A CLI retries a refusal, and must meet it again until the test moves on.
    if (!reply.repeats) model.steps.shift();
    return reply;
  };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname } = new URL(request.url);
    const body = await request.text();
    if (pathname === "/v1/models") return Response.json(GROK_CATALOGUE);
    const replyTo = protocolOf(pathname, request.headers, body);
    if (!replyTo) return new Response("", { status: 404 });
    const step = sideCall(request.headers, body) ?? nextStep(body, request.headers);
    if (step.hangs) return closing.promise.then(() => new Response("", { status: 503 }));
    await step.after;
    await new Promise((resolve) => setTimeout(resolve, step.delayMs ?? 0));
    const reply = replyTo(step);
    for (const header of Object.entries(step.headers ?? {})) reply.headers.set(...header);
    return reply;
  });
  model.url = `http://127.0.0.1:${server.addr.port}`;
  return model;
}

/** What turns a step into a reply, if the path is a model's. */
function protocolOf(pathname, headers, body) {
  const asked = () => JSON.parse(body).model;
  const gemini = /^\/v1beta\/models\/(.+):streamGenerateContent$/.exec(pathname);
  if (gemini) return (step) => geminiReply(step, gemini[1]);
  return {
    "/v1/messages": (step) => anthropicReply(step, asked()),
    "/v1/responses": (step) => responsesReply(step, asked(), headers.has("x-grok-conv-id")),
    "/v1/chat/completions": (step) => chatReply(step, body),
  }[pathname];
}

/** The report's path in the newest prompt of a request. */
export function reportPathIn(body) {
  return JSON.parse(`"${[...body.matchAll(/write your report to (.+?\.md) \(/g)].at(-1)[1]}"`);
}

const GROK_CATALOGUE = {
  object: "list",
  data: ["grok-4.7", "grok-4.6"].map((id) => (
    {
      id,
      object: "model",
      created: 1,
      owned_by: "mock",
      apiBackend: "responses",
      supportsReasoningEffort: true,
    }
  )),
};

/** Approvals and titles, which must not use up the script. */
function sideCall(headers, body) {
  if (headers.get("x-openai-subagent") === "guardian") return { text: '{"outcome":"allow"}' };
  if (headers.get("x-grok-conv-id")?.startsWith("perm-classifier-")) {
    return { text: '{"thinking":"t","shouldBlock":false,"reason":"r"}' };
  }
  if (/## Pending tool call to classify|\[SUGGESTION MODE/.test(body)) return { text: "unknown" };
  const tools = JSON.parse(body).tools ?? [];
  const isTitle = tools.length === 1 && tools[0].name === "session_title";
  return isTitle ? { call: ["session_title", { session_title: "Title" }] } : undefined;
}

function stream(events, tail = "") {
  const text = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return new Response(text.join("") + tail, { headers: { "content-type": "text/event-stream" } });
}

const callId = () => `call_${crypto.randomUUID().slice(0, 8)}`;

function anthropicReply({ text, shell, write, call, resetsAt, billing, stopReason }, model) {
  const refuse = (status, type, message, headers) =>
    Response.json({ type: "error", error: { type, message } }, { status, headers });
  if (billing) return refuse(400, "invalid_request_error", "Your credit balance is too low.");
  if (resetsAt) {
    return refuse(429, "rate_limit_error", "limit", {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": String(resetsAt),
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    });
  }
  const [name, input] = call ?? (shell && ["Bash", { command: shell }]) ??
    (write && ["Write", { file_path: write[0], content: write[1] }]) ?? [];
  const [content_block, delta] = name
    ? [
      { type: "tool_use", id: callId(), name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]
    : [{ type: "text", text: "" }, { type: "text_delta", text }];
  const usage = { input_tokens: 70, cache_read_input_tokens: 30, output_tokens: 1 };
  const message = {
    id: callId(),
    type: "message",
    role: "assistant",
    model,
    content: [],
    usage,
  };
  return stream([
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: stopReason ?? (name ? "tool_use" : "end_turn") },
      usage: { output_tokens: 20 },
    },
    { type: "message_stop" },
  ]);
}

function grokCall({ shell, write, call }) {
  const [name, input] = call ??
    (shell && ["run_terminal_command", { command: shell, description: "step" }]) ??
    ["write", { file_path: write[0], content: write[1] }];
  return { type: "function_call", call_id: callId(), name, arguments: JSON.stringify(input) };
}

function codexCall({ shell, write, call, namespace }) {
  if (namespace) return { ...grokCall({ call }), id: callId(), namespace };
  const added = write?.[1].trimEnd().replace(/^/gm, "+");
  const script = call
    ? `tools.${call[0]}(${JSON.stringify(call[1])})`
    : shell
    ? `tools.exec_command(${JSON.stringify({ cmd: shell })})`
    : `tools.apply_patch(${
      JSON.stringify(`*** Begin Patch\n*** Add File: ${write[0]}\n${added}\n*** End Patch`)
    })`;
  return {
    type: "custom_tool_call",
    id: callId(),
    call_id: callId(),
    name: "exec",
    input: `text(await ${script})`,
  };
}

function responsesReply(step, model, isGrok) {
  const { text, more = [], resetsAt, billing, dropped } = step;
  if (resetsAt || billing) {
    const body = isGrok
      ? billing
        ? { error: "Grok Build usage balance exhausted" }
        : { code: "subscription:free-usage-exhausted", error: "limit" }
      : billing
      ? { error: { type: "insufficient_quota", code: "insufficient_quota", message: "quota" } }
      : {
        error: {
          type: "usage_limit_reached",
          plan_type: "plus",
          resets_at: resetsAt,
          message: "limit",
        },
      };
    return Response.json(body, { status: isGrok && billing ? 402 : 429 });
  }
  const message = (text, index) => ({
    type: "message",
    id: `m${index}`,
    role: "assistant",
    status: "completed",
    content: [{ type: "output_text", text, annotations: [] }],
  });
  const output = text === undefined
    ? [(isGrok ? grokCall : codexCall)(step)]
    : [text, ...more].map(message);
  const response = { id: callId(), object: "response", created_at: 1, model };
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 30 },
    output_tokens: 20,
    output_tokens_details: { reasoning_tokens: 5 },
    total_tokens: 120,
  };
  const middle = !isGrok
    ? output.map((item, output_index) => ({
      type: "response.output_item.done",
      output_index,
      item,
    }))
    : text === undefined
    ? []
    : [{
      type: "response.output_text.delta",
      item_id: "m0",
      output_index: 0,
      content_index: 0,
      delta: text,
    }];
  const events = [
    { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
    ...middle,
    {
      type: "response.completed",
      response: { ...response, status: "completed", output, usage },
    },
  ];
  const numbered = events.map((event, sequence_number) => ({ ...event, sequence_number }));
  if (dropped) return stream(numbered.slice(0, -1));
  return stream(numbered, isGrok ? "data: [DONE]\n\n" : "");
}
