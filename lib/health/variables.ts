/** What a variable of the environment means to a CLI. */
import type { Adapter } from "../registry/adapter.ts";
import type { Environment } from "../system/platform.ts";
import { userOf } from "./ask.ts";

/** These choose a home, a route or a cloud account for any CLI. */
const COMMON = [
  ...["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"],
  ...["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"],
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"],
  ...["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"],
  ...["AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE"],
  ...["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS"],
];

/** A gateway's address. A project's own, such as `API_BASE_URL`, is not the CLI's. */
const ROUTE = new RegExp(
  "^(ANTHROPIC|OPENAI|AZURE|GOOGLE|GEMINI|GROK|XAI|QWEN|DASHSCOPE|OPENROUTER|OLLAMA|META|MUSE)_" +
    String.raw`(\w+_)?(BASE_URL|API_BASE|ENDPOINT|HOST)$`,
  "i",
);

/**
 * `login-key`: it holds the CLI's own login, and so is a secret. `account`: it chooses the CLI's
 * home, account or provider. Its value can still hold a secret, as a proxy's address may.
 */
export type VariableRole = "login-key" | "account" | undefined;

export function variableRoles(adapter: Adapter, env: Environment): (name: string) => VariableRole {
  const keys = adapter.loginKeys?.(userOf(adapter, env)) ?? adapter.keyVariables;
  const choosing = [...COMMON, ...adapter.accountVariables];
  return (name) => {
    const fits = (pattern: string): boolean =>
      pattern.endsWith("*")
        ? name.toUpperCase().startsWith(pattern.slice(0, -1))
        : name.toUpperCase() === pattern.toUpperCase();
    if (keys.some(fits)) return "login-key";
    const isRoute = ROUTE.test(name);
    if (!(isRoute || choosing.some(fits)) || adapter.droppedVariables.some(fits)) return undefined;
    return /_(KEY|TOKEN|SECRET)$/i.test(name) ? "login-key" : "account";
  };
}
