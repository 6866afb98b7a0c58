/** The vendors' own CLIs from npm, at pinned versions, pointed at the mock model. */
import fs from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { findProgram } from "../../lib/system/find-program.ts";
import { installPackage } from "../../scripts/tools.ts";

export const PINNED = {
  claude: "@anthropic-ai/claude-code@2.1.358",
  codex: "@openai/codex@0.177.4",
  grok: "@xai-official/grok@1.0.41",
};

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
};

/** claude reports a subscription's limits only under a token. */
export const KEY_VARIABLE = {
  claude: "CLAUDE_CODE_OAUTH_TOKEN",
  codex: "MOCK_API_KEY",
  grok: "XAI_API_KEY",
};

export function useRealCli(box, name, model) {
  box.link(name, installCli(name));
  Object.assign(box.env, SETTINGS[name](model.url, box), {
    XDG_RUNTIME_DIR: box.folder("runtime"),
    SHELL: join(box.bin, "bash"),
    [KEY_VARIABLE[name]]: "sk-ant-oat01-made-up",
  });
}
