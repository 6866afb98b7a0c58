import assert from "node:assert/strict";
import { variableRoles } from "../../lib/health/variables.ts";
import { interactiveCommand, resolveAdapter } from "../../lib/registry/clis.ts";
import { argsUnderReadOnly } from "../../lib/registry/user-args.ts";
import { testsOf } from "../support/module-test.ts";

const test = testsOf("registry");

test("read-only keeps what chooses, caps or forbids, however it is spelled", () => {
  const cases = {
    codex: [
      "-c model_provider=a -cmodel_providers.a.base_url=b --config=openai_base_url=c --oss -p work",
      "-c sandbox_mode=x --enable hooks --add-dir /a -c mcp_servers.model.command=x",
    ],
    claude: [
      "--max-budget-usd=2 --disallowedTools Read Grep",
      "--allowedTools Bash --mcp-config a",
    ],
    copilot: ["--max-ai-credits 5 --deny-url=a.test", "--yolo --allow-tool shell"],
    opencode: ["--variant low", "--auto"],
  };
  for (const [name, lines] of Object.entries(cases)) {
    const [kept, dropped] = lines.map((line) => line.split(" "));
    assert.deepEqual(argsUnderReadOnly(resolveAdapter(name), [...dropped, ...kept]), {
      kept,
      dropped,
    });
  }
});

test("a variable is a CLI's login, chooses its account, or is neither", () => {
  const roleOf = variableRoles(resolveAdapter("claude"), {});
  const names = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "https_proxy",
    "XAI_API_KEY",
    "CLAUDECODE",
  ];
  assert.deepEqual(names.map(roleOf), ["login-key", "account", "account", undefined, undefined]);
  assert.equal(variableRoles(resolveAdapter("grok"), {})("GROK_SESSION_ID"), undefined);
});

test("a session opens in its CLI's own interface, if that has one that we know", () => {
  assert.deepEqual(interactiveCommand({ backend: "codex" }, "ID"), ["codex", "resume", "ID"]);
  assert.equal(interactiveCommand({ backend: "bot", agent: ["bot"] }, "ID"), undefined);
});
