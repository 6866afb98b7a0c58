/** The vendors' own CLIs from npm, at pinned versions, pointed at the mock model. */
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { brotliDecompressSync } from "node:zlib";
import { findProgram } from "../../lib/system/find-program.ts";
import { CACHE, installPackage } from "../../scripts/tools.ts";

export const PINNED = {
  claude: "@anthropic-ai/claude-code@2.1.358",
  codex: "@openai/codex@0.177.4",
  grok: "@xai-official/grok@1.0.41",
  gemini: "@google/gemini-cli@0.72.0",
  opencode: "opencode-ai@1.19.5",
  copilot: "@github/copilot@1.0.102",
  // Only as an ACP agent.
  qwen: "@qwen-code/qwen-code@0.24.4",
};

/** A package that is published with its tests, and what runs them. */
export const PACKAGE_WITH_TESTS = ["deep-is@0.1.4", "tape@5.9.0"];

export const SKILLS_CLI = "skills@1.7.4";

/** The path of the CLI's program. Install scripts are not run; this does their part. */
export function installCli(name) {
  const modules = installPackage(PINNED[name]);
  const platformPackage = (scope, prefix) =>
    join(
      modules,
      scope,
      fs.readdirSync(join(modules, scope)).find((each) => each.startsWith(prefix)),
    );
  if (name === "codex") return join(modules, "@openai/codex/bin/codex.js");
  if (name === "gemini") return join(modules, "@google/gemini-cli/bundle/gemini.js");
  if (name === "copilot") return join(modules, "@github/copilot/npm-loader.js");
  if (name === "qwen") return join(modules, "@qwen-code/qwen-code/cli-entry.js");
  if (name === "opencode") {
    return join(platformPackage("", `opencode-${process.platform}`), "bin", "opencode");
  }
  if (name === "claude") return join(platformPackage("@anthropic-ai", "claude-code-"), "claude");
  const program = join(platformPackage("@xai-official", "grok-"), "bin", "grok");
  if (!fs.existsSync(program)) {
    fs.writeFileSync(`${program}.tmp`, brotliDecompressSync(fs.readFileSync(`${program}.br`)), {
      mode: 0o755,
    });
    fs.renameSync(`${program}.tmp`, program);
  }
  return program;
}

const SETTINGS = {
  claude: (url) => ({
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_TELEMETRY: "1",
  }),
  codex(url, box) {
    const config = `check_for_update_on_startup = false
      model_provider = "mock"
      analytics.enabled = false
      feedback.enabled = false
      features.plugins = false
      # The sandbox lies in the temp directory, which codex would let anyone write.
      sandbox_workspace_write.exclude_slash_tmp = true
      [model_providers.mock]
      name = "mock"
      base_url = "${url}/v1"
      wire_api = "responses"
      env_key = "MOCK_API_KEY"
      request_max_retries = 0
      stream_max_retries = 0\n`;
    fs.writeFileSync(join(box.folder("home", ".codex"), "config.toml"), config);
    box.link("node", findProgram("node"));
    return {};
  },
  grok: (url) => ({
    GROK_XAI_API_BASE_URL: `${url}/v1`,
    GROK_MODELS_BASE_URL: `${url}/v1`,
    GROK_CLI_CHAT_PROXY_BASE_URL: `${url}/v1`,
    GROK_OAUTH2_ISSUER: url,
    GROK_OAUTH2_CLIENT_ID: "mock-client",
    GROK_DISABLE_AUTOUPDATER: "1",
    GROK_TELEMETRY_ENABLED: "false",
    GROK_TELEMETRY_TRACE_UPLOAD: "false",
    GROK_FEEDBACK_ENABLED: "false",
    GROK_TURN_SUMMARY: "0",
    GROK_MAX_RETRIES: "0",
    GROK_TURN_TRANSIENT_RETRY: "0",
    DISABLE_ERROR_REPORTING: "1",
  }),
  gemini(url, box) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    };
    const file = join(box.folder("home", ".gemini"), "settings.json");
    fs.writeFileSync(file, JSON.stringify(settings));
    box.link("node", findProgram("node"));
    return { GOOGLE_GEMINI_BASE_URL: url, NODE_COMPILE_CACHE: join(CACHE, "node") };
  },
  opencode(url, box) {
    const m1 = {
      reasoning: true,
      attachment: true,
      modalities: { input: ["text", "image"], output: ["text"] },
      cost: { input: 1, output: 2 },
      limit: { context: 200_000, output: 8000 },
    };
    const options = { baseURL: `${url}/v1`, apiKey: "{env:MOCK_API_KEY}" };
    const mock = { npm: "@ai-sdk/openai-compatible", options, models: { m1 } };
    const file = join(box.root, "opencode.json");
    fs.writeFileSync(
      file,
      JSON.stringify({ share: "disabled", model: "mock/m1", provider: { mock } }),
    );
    return {
      OPENCODE_CONFIG: file,
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    };
  },
  qwen(url, box) {
    const settings = {
      security: { auth: { selectedType: "openai" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
      memory: { enableManagedAutoMemory: false },
    };
    fs.writeFileSync(join(box.folder("home", ".qwen"), "settings.json"), JSON.stringify(settings));
    box.link("node", process.env.HARNESS_SUBAGENT_TEST_NODE22 ?? findProgram("node"));
    return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: "m1" };
  },
  copilot(url, box) {
    box.link("node", findProgram("node"));
    return {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_MODEL: "m1",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      // It unpacks 240 MB into each new cache.
      XDG_CACHE_HOME: join(CACHE, "npm", "copilot-cache"),
    };
  },
};

/** claude reports a subscription's limits only under a token. */
export const KEY_VARIABLE = {
  claude: "CLAUDE_CODE_OAUTH_TOKEN",
  codex: "MOCK_API_KEY",
  grok: "XAI_API_KEY",
  gemini: "GEMINI_API_KEY",
  opencode: "MOCK_API_KEY",
  copilot: "COPILOT_PROVIDER_API_KEY",
  qwen: "OPENAI_API_KEY",
};

export function useRealCli(box, name, model) {
  box.link(name, installCli(name));
  Object.assign(box.env, SETTINGS[name](model.url, box), {
    XDG_RUNTIME_DIR: box.folder("runtime"),
    SHELL: join(box.bin, "bash"),
    [KEY_VARIABLE[name]]: "sk-ant-oat01-made-up",
  });
}
