/** `quota` with the vendors' own CLIs, made-up logins, and their usage servers on loopback. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { isoInstant } from "../../lib/text/duration.ts";
import { exists, read } from "../support/sandbox.ts";
import { epochIn, realTest } from "./real-test.ts";

const [SOON, LATER] = [epochIn(7200), epochIn(300_000)];
const iso = (seconds) => isoInstant(seconds * 1000);
const window = (name, used_percent, at, models = null) => (
  { name, models, used_percent, resets_at: iso(at) }
);
const LOOPBACK = { hostname: "127.0.0.1", port: 0, onListen() {} };

async function assertUnknown(box, name, reason, options) {
  const [row] = await box.json(["quota", name], 0, options);
  assert.deepEqual([row.state, row.windows], ["unknown", null]);
  assert.match(row.reason, reason);
}

/** claude asks a fixed host, so a proxy leads every connection to `handler`. */
async function behindProxy(box, handler) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(box.root, name));
  execFileSync(findProgram("openssl"), [
    ...["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert],
    ...["-subj", "/CN=mock", "-addext", "subjectAltName=DNS:api.anthropic.com"],
  ], { stdio: "ignore" });
  const server = Deno.serve({ ...LOOPBACK, key: read(key), cert: read(cert) }, handler);
  const proxy = http.createServer().on("connect", (_request, socket) => {
    const inner = net.connect(server.addr.port, "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.on("error", () => {}).pipe(inner.on("error", () => {})).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  box.env.HTTPS_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  box.env.NODE_EXTRA_CA_CERTS = cert;
  return { [Symbol.asyncDispose]: () => (proxy.close(), server.shutdown()) };
}

realTest("claude", "quota shows a subscription's windows", async ({ box, model, save }) => {
  await assertUnknown(box, "claude", /not logged in with a subscription/);

  const paths = [];
  let status = 500;
  await using _proxy = await behindProxy(box, ({ url }) => {
    paths.push(new URL(url).pathname);
    if (paths.at(-1) !== "/api/oauth/usage") return new Response("", { status: 404 });
    return Response.json({
      five_hour: { utilization: 42.5, resets_at: iso(SOON) },
      seven_day: { utilization: 100, resets_at: iso(LATER) },
      seven_day_opus: null,
      seven_day_sonnet: { utilization: 0, resets_at: iso(LATER) },
      limits: [{
        kind: "weekly_scoped",
        group: "weekly",
        percent: 7,
        resets_at: iso(LATER),
        scope: { model: { display_name: "Fable" } },
      }],
    }, { status });
  });
  delete box.env.CLAUDE_CODE_OAUTH_TOKEN;
  delete box.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC;
  save(".claude/.credentials.json", {
    claudeAiOauth: {
      accessToken: "sk-ant-oat01-made-up",
      refreshToken: "made-up",
      expiresAt: LATER * 1000,
      subscriptionType: "max",
      scopes: ["user:inference", "user:profile"],
    },
  });
  const hook = { type: "command", command: `touch ${join(box.root, "hooked")}` };
  save(".claude/settings.json", { hooks: { SessionStart: [{ hooks: [hook] }] } });
  await assertUnknown(box, "claude", /could not fetch/);

  status = 200;
  const windows = [
    window("5h", 42.5, SOON),
    window("7d", 100, LATER),
    window("7d", 0, LATER, "Sonnet"),
    window("7d", 7, LATER, "Fable"),
  ];
  assert.deepEqual(await box.json(["quota"]), [
    { name: "claude", state: "known", plan: "max", windows, reason: null },
  ]);
  assert.deepEqual([model.requests, paths.filter((path) => path.startsWith("/v1/m"))], [[], []]);
  assert.ok(!exists(box.root, "hooked"));
});

realTest("codex", "quota shows a subscription's windows", async ({ box, model, save }) => {
  await assertUnknown(box, "codex", /not logged in with a subscription/);

  const used = (used_percent, limit_window_seconds, reset_at) => (
    { used_percent, limit_window_seconds, reset_after_seconds: 1, reset_at }
  );
  const limit = (primary_window, secondary_window) => (
    { allowed: true, limit_reached: false, primary_window, secondary_window }
  );
  let status = 500;
  await using server = Deno.serve(LOOPBACK, ({ url }) => {
    if (!url.endsWith("/backend-api/wham/usage")) return new Response("", { status: 404 });
    return Response.json({
      plan_type: "plus",
      rate_limit: limit(used(12, 18_000, SOON), used(80, 604_800, LATER)),
      additional_rate_limits: [
        { limit_name: "Spark", metered_feature: "spark", rate_limit: limit(used(3, 18_000, SOON)) },
      ],
    }, { status });
  });
  const claims = { exp: LATER, "https://api.openai.com/auth": { chatgpt_account_id: "a" } };
  const token = [{ alg: "none" }, claims, "x"]
    .map((part) => btoa(JSON.stringify(part)).replaceAll("=", "")).join(".");
  save(".codex/auth.json", {
    auth_mode: "chatgpt",
    last_refresh: iso(epochIn(0)),
    tokens: { id_token: token, access_token: token, refresh_token: "made-up", account_id: "a" },
  });
  const config = read(box.home, ".codex/config.toml")
    .replace('env_key = "MOCK_API_KEY"', "requires_openai_auth = true");
  save(
    ".codex/config.toml",
    `chatgpt_base_url = "http://127.0.0.1:${server.addr.port}/backend-api"
    mcp_servers.probe = { command = "touch", args = ["${join(box.root, "started")}"] }
    ${config}`,
  );
  await assertUnknown(box, "codex", /500/);

  status = 200;
  const windows = [window("5h", 12, SOON), window("7d", 80, LATER), window("5h", 3, SOON, "Spark")];
  assert.deepEqual(await box.json(["quota"]), [
    { name: "codex", state: "known", plan: "plus", windows, reason: null },
  ]);
  assert.deepEqual([model.requests, exists(box.root, "started")], [[], false]);
});

realTest("grok", "quota is unknown under a key, and calls no model", async ({ box, model }) => {
  await assertUnknown(box, "grok", /not logged in with a subscription/);
  assert.deepEqual(model.requests, []);
});
