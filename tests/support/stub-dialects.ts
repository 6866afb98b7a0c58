/** How each CLI takes its arguments and spells its events. */
import fs from "node:fs";

const text = (text) => ({ content: [{ type: "text", text }] });
const call = (name, input) => ({ content: [{ type: "tool_use", id: "t1", name, input }] });
const cacheUsage = { input_tokens: 70, cache_read_input_tokens: 30, output_tokens: 20 };

/**
 * `values` take an argument; any flag in neither list is a usage error, as in the real CLI.
 * `replies` answer the questions that begin with these words, unless a test gives its own.
 */
export const DIALECTS = {
  claude: {
    switches: "-p --verbose --strict-mcp-config",
    values:
      "--permission-mode --tools --allowedTools --max-budget-usd --output-format --model --add-dir --effort " +
      "--append-system-prompt --max-budget-usd --session-id --resume --settings --managed-settings",
    replies: { "-p --input-format stream-json": { out: "" } },
    session: (flags) => flags["--resume"] ?? flags["--session-id"],
    init: (id) => ({ type: "system", subtype: "init", session_id: id }),
    say: (said) => ({ type: "assistant", message: text(said) }),
    tool: (command) => ({ type: "assistant", message: call("Bash", { command }) }),
    finish: (result, id) => [
      { session_id: id, type: "result", result, usage: cacheUsage, total_cost_usd: 0.25 },
    ],
    fail: (result, id) => ({
      type: "result",
      subtype: "success",
      is_error: true,
      result,
      session_id: id,
    }),
  },
  codex: {
    switches: "--approve-for-me --skip-git-repo-check --json --ignore-rules -",
    values: "-C -m -c -i -s --add-dir --disable",
    replies: { "mcp list --json": { out: "[]" } },
    session: (_flags, words) => words[1] === "resume" ? words[2] : undefined,
    init: (id) => ({ type: "thread.started", thread_id: id }),
    say: (text) => ({ type: "item.completed", item: { type: "agent_message", text } }),
    tool: (command) => ({ type: "item.started", item: { type: "command_execution", command } }),
    finish: (text, _id, turns) => [
      { type: "item.completed", item: { type: "agent_message", text } },
      {
        type: "turn.completed",
        usage: {
          input_tokens: 100 * turns,
          cached_input_tokens: 30 * turns,
          output_tokens: 20 * turns,
        },
      },
    ],
    fail: (message) => ({ type: "turn.failed", error: { message } }),
  },
  grok: {
    switches: "--verbatim --no-wait-for-background",
    replies: { "inspect --json": { out: '{"hooks":[],"mcpServers":[]}' } },
    values: "--permission-mode -m --cwd --prompt-file --output-format --effort --session-id " +
      "--resume --tools --deny --disallowed-tools",
    session: (flags) => flags["--resume"] ?? flags["--session-id"],
    init: (id) => ({ type: "system", subtype: "init", session_id: id }),
    say: (said) => ({ type: "assistant", message: text(said) }),
    tool: (command) => ({ type: "assistant", message: call("run_terminal_command", { command }) }),
    finish: (result) => [{ type: "result", result, stop_reason: "end_turn", usage: cacheUsage }],
    fail: (error) => ({ type: "result", is_error: true, errors: [error] }),
  },
  agy: {
    switches: "--disable-slash-commands --sandbox",
    values: "--input-format --output-format --print-timeout --mode --settings --add-dir " +
      "--log-file --model --effort --conversation",
    session: (flags) => flags["--conversation"],
    prompt: (stdin) => JSON.parse(stdin).message.content,
    init: (id) => ({ event: "init", conversation_id: id, init: {} }),
    say: (text_delta) => ({
      event: "step_update",
      step_update: { step_type: "agent_response", text_delta },
    }),
    tool: (CommandLine) => ({
      event: "step_update",
      step_update: {
        step_type: "tool",
        tool_name: "run_command",
        tool_info: { parameters: { CommandLine } },
      },
    }),
    finish: (response, id, turns) => [{
      event: "result",
      result: {
        conversation_id: id,
        status: "SUCCESS",
        response,
        usage: {
          input_tokens: 70 * turns,
          cache_read_tokens: 30 * turns,
          output_tokens: 20 * turns,
        },
      },
    }],
    fail: (error, id) => ({
      event: "result",
      result: { conversation_id: id, status: "ERROR", response: "", error },
    }),
  },
  cursor: {
    switches: "-p --trust --force",
    values: "--output-format --workspace --add-dir --model --resume --mode",
    session: (flags) => flags["--resume"],
    init: (id) => ({ type: "system", subtype: "init", session_id: id }),
    say: (said) => ({ type: "assistant", message: text(said) }),
    tool: (command) => ({
      type: "tool_call",
      subtype: "started",
      tool_call: { shellToolCall: { args: { command } } },
    }),
    finish: (said) => [
      { type: "assistant", message: text(said) },
      {
        type: "result",
        is_error: false,
        result: `Glued to earlier text.${said}`,
        usage: { inputTokens: 70, cacheReadTokens: 30, outputTokens: 20 },
      },
    ],
    // It fails on stderr alone.
    fail: () => undefined,
  },
  muse: {
    switches: "--json --disable-approval --disable-write --disable-shell " +
      "--user-input-auto-resolve --no-foreign-personal-context",
    values: "--model --prompt-file --session-id --reasoning-effort",
    session: (flags) => flags["--session-id"],
    init: (id, turns) => ({
      payload_type: "runtime.command.accepted",
      stream: { kind: "session", id },
      sequence: turns === 1 ? 1 : 10 * turns,
    }),
    say: (text) => ({ payload_type: "run.output.delta", payload: { text } }),
    tool: (text) => ({
      payload_type: "tool.result",
      payload: { text, correlation_facts: { tool_name: "shell", outcome: "success" } },
    }),
    finish: (text) => [
      {
        payload_type: "run.usage",
        payload: { models: [{ input_tokens: 100, cached_tokens: 30, output_tokens: 20 }] },
      },
      { payload_type: "run.terminal.completed", payload: { text } },
    ],
    fail: (reason) => ({ payload_type: "run.terminal.failed", payload: { reason } }),
  },
  gemini: {
    switches: "--skip-trust --debug",
    values: "--output-format --approval-mode --policy --admin-policy --extensions --model " +
      "--allowed-mcp-server-names --include-directories --session-id --resume --record-responses",
    session: (flags) => flags["--resume"] ?? flags["--session-id"],
    init: (id) => ({ type: "init", session_id: id }),
    say: (content) => ({ type: "message", role: "assistant", content, delta: true }),
    tool: (command) => (
      { type: "tool_use", tool_name: "run_shell_command", parameters: { command } }
    ),
    finish: (content) => [
      { type: "message", role: "assistant", content, delta: true },
      {
        type: "result",
        status: "success",
        stats: { total_tokens: 120, input_tokens: 100, output_tokens: 15, cached: 30 },
      },
    ],
    fail: (message) => ({ type: "result", status: "error", error: { message } }),
  },
  opencode: {
    command: "run",
    switches: "--pure --print-logs",
    values: "--file --format --log-level --dir --agent --title --model --variant --session",
    replies: { "debug config": { out: '{"model":"own/default"}' } },
    session: (flags) => flags["--session"],
    init: (sessionID) => ({ type: "step_start", sessionID, part: {} }),
    say: (text) => ({ type: "text", part: { text } }),
    tool: (command) => (
      { type: "tool_use", part: { tool: "bash", state: { input: { command } } } }
    ),
    finish: (text) => [
      { type: "step_start", part: {} },
      { type: "text", part: { text } },
      {
        type: "step_finish",
        part: {
          reason: "stop",
          tokens: { input: 70, output: 15, reasoning: 5, cache: { read: 30 } },
        },
      },
    ],
    fail: (message) => ({ type: "error", error: { name: "APIError", data: { message } } }),
  },
  copilot: {
    switches: "--no-ask-user --disable-builtin-mcps --allow-all-urls",
    values: "--allow-tool --deny-tool --excluded-tools --available-tools --output-format " +
      "--add-dir --attachment --usage-output-file --model --reasoning-effort --session-id --resume",
    replies: {
      "--headless": {
        out: Object.entries({
          "hooks.discover": { hooks: [], errors: [] },
          "extensions.discover": { extensions: [] },
          "mcp.discover": { servers: [] },
        }).map(([id, result]) => `Content-Length: 1\r\n\r\n${JSON.stringify({ id, result })}`).join(
          "",
        ),
      },
    },
    session: (flags) => flags["--resume"] ?? flags["--session-id"],
    init: () => ({ type: "user.message", data: {} }),
    say: (content) => ({ type: "assistant.message", data: { content } }),
    tool: (command) => (
      { type: "tool.execution_start", data: { toolName: "bash", arguments: { command } } }
    ),
    finish(content, sessionId, turns, flags) {
      const usage = {
        inputTokens: 100 * turns,
        cacheReadTokens: 30 * turns,
        outputTokens: 20 * turns,
      };
      const file = flags?.["--usage-output-file"];
      if (file) fs.writeFileSync(file, JSON.stringify({ modelMetrics: { m: { usage } } }));
      return [
        { type: "assistant.message", data: { content } },
        { type: "result", sessionId, exitCode: 0 },
      ];
    },
    fail: (message, sessionId) => [
      { type: "session.error", data: { message } },
      { type: "result", sessionId, exitCode: 1 },
    ],
  },
};
