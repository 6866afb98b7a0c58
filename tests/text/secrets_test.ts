import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { oneLine } from "../../lib/text/display.ts";
import { redact, secretsIn, StreamRedactor } from "../../lib/text/secrets.ts";
import { SEEDED, testsOf } from "../support/module-test.ts";

const test = testsOf();
const KEY = "sk-made-up-Zq81LmXw47TbVn20RcYd93Hk";
const masked = (text, env) => redact(text, secretsIn(env));

function streamed(text, secrets, size) {
  const [bytes, redactor, chunks] = [Buffer.from(text, "latin1"), new StreamRedactor(secrets), []];
  for (let at = 0; at < bytes.length; at += size) {
    chunks.push(redactor.push(bytes.subarray(at, at + size)));
  }
  return Buffer.concat([...chunks, redactor.finish()]).toString("latin1");
}

test("a secret is known by the usual names, in any position and letter case", () => {
  const names = `PGPASSWORD AWS_BEARER_TOKEN_BEDROCK GITHUB_PAT SECRET_KEY_BASE MYSQL_PWD DB_PASS
    npm_config__authToken openaiApiKey api-key GPG_PASSPHRASE OPENAI_KEY STRIPE_KEY_2 REDISCLI_AUTH
    SSHPASS TOKEN_HEADER VAULT_SECRET_ID API_TOKENS`.split(/\s+/);
  for (const name of names) {
    assert.equal(masked("is q7Xw81LmZt40", { [name]: " q7Xw81LmZt40\n" }), "is [redacted]", name);
  }
  for (const prefix of ["sk-", "sk_live_", "hf_", "npm_"]) {
    const key = `${prefix}Zq81LmXw47TbVn20RcYd93Hk`;
    assert.equal(masked(key, { ANY_NAME: key }), "[redacted]");
  }
  const tail = "Zq81LmXw47TbVn20RcYd93Hk";
  for (
    const ANY_NAME of [`eyJhbGc.eyJyb2xl.${tail}`, `https://hooks.slack.com/services/T/B/${tail}`]
  ) {
    assert.equal(masked(ANY_NAME, { ANY_NAME }), "[redacted]");
  }
  for (const PGPASSWORD of ["hunter2", "correct horse battery", "/s3cr3t!", 'a"b\\c&d<e>f']) {
    assert.equal(masked(PGPASSWORD, { PGPASSWORD }), "[redacted]");
  }
});

test("random keys are masked, also when they start with a slash", () => {
  const bytes = fc.noBias(fc.uint8Array({ minLength: 30, maxLength: 30 }));
  fc.assert(
    fc.property(bytes, fc.constantFrom("AWS_SECRET_ACCESS_KEY", "MAPS_KEY"), (random, name) => {
      const key = `/${Buffer.from(random).toString("base64").slice(1)}`;
      assert.equal(masked(key, { [name]: key }), "[redacted]");
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test("a password inside a value is masked, and the rest of the value stays", () => {
  const cases = {
    "postgres://app:Xw81LmZt@db:5432/shop": "postgres://app:[redacted]@db:5432/shop",
    "amqp://a:Xw81,LmZt@mq/v": "amqp://a:[redacted]@mq/v",
    "redis://:p@ss/w0rd@cache": "redis://:[redacted]@cache",
    "postgres://postgres:postgres@db/postgres": "postgres://[redacted]db/postgres",
    "https://a1b2c3d4e5f6a7b8c9d0e1@host/1": "https://[redacted]@host/1",
    "jdbc:mysql://db/shop?password=Xw81LmZt&ssl=1":
      "jdbc:mysql://db/shop?password=[redacted]&ssl=1",
    "https://blobs/c?sv=2020&sig=Xw81LmZt40": "https://blobs/c?sv=2020&sig=[redacted]",
    '{"user":"application","password":"Xw81LmZt"}':
      '{"user":"application","password":"[redacted]"}',
    "Authorization: Bearer Xw81LmZt40": "Authorization: Bearer [redacted]",
  };
  for (const [value, shown] of Object.entries(cases)) {
    assert.equal(masked(value, { A: value }), shown);
  }
  assert.equal(masked("p#ss12 word", { URL: "amqp://me:p%23ss12@host" }), "[redacted] word");
  assert.equal(masked("Xw81LmZt", { URL: "smtp://me:Xw81LmZt@host/?from=a@b" }), "[redacted]");
});

test("a secret is masked inside JSON, line by line, and where a text was shortened", () => {
  const env = { DB_PASSWORD: 'a"b&c\\d-1', API_KEY: KEY };
  const twice = JSON.stringify(JSON.stringify(env.DB_PASSWORD));
  assert.equal(JSON.parse(JSON.parse(masked(twice, env))), "[redacted]");
  assert.equal(masked('a\\"b\\u0026c\\\\d-1', env), "[redacted]");
  assert.equal(masked(oneLine(`curl ${KEY}`, 35), env), "curl [redacted]…");
  assert.equal(masked("is 9f3Xw8…", { API_KEY: "9f3Xw81LmZt40Vn20RcYd93Hk" }), "is [redacted]…");
  assert.equal(masked(`…\n${KEY.slice(2)} was refused`, env), "…\n[redacted] was refused");
  const line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcw";
  assert.equal(masked(`2: ${line}`, { PRIVATE_KEY: `-----\n${line}\n-----` }), "2: [redacted]");
});

test("ordinary words, settings and paths stay", () => {
  const env = {
    SORT_KEY: "created_at",
    PARTITION_KEY: "session_id",
    CACHE_KEY: "node-modules-linux-x64-v2",
    PRIMARY_KEY: "customerOrderId",
    GIT_CONFIG_KEY_0: "safe.directory",
    JWT_AUDIENCE: "authenticated",
    JWT_ISSUER: "https://login.example.com",
    TOKEN_HEADER: "Authorization",
    SECRET_MANAGER_PROJECT: "acme-production",
    PASSWORD_HASH_ALGORITHM: "argon2id",
    TOKEN_EXPIRES_AT: "2027-01-01",
    OPENAI_API_KEY: "not-needed",
    npm_package_scripts_token: "node scripts/token.js",
    TOKEN_TYPE: "access_token",
    TOKEN_URL: "https://login.example.com/oauth2/token",
    TOKENIZERS_PARALLELISM: "false",
    MAX_THINKING_TOKENS: "31999",
    DB_PASSWORD: "development",
    PWD: "/tmp/Xw81LmZt40Xw81LmZt40",
    SSH_AUTH_SOCK: "/tmp/ssh-Xw81LmZt40/agent.77",
    SSH_ASKPASS: "ksshaskpass",
    SSH_PRIVATE_KEY: "/Users/Kim/Keys/deploy2026",
    TLS_KEY: "C:\\certs\\Xw81LmZt40.pem",
    GIT_AUTHOR_EMAIL: "kim1234567@example.com",
    REGISTRY: "http://localhost:4873/@scope/name",
    COMMIT_MESSAGE: "Fix token: expiration was ignored",
    REMOTE: "ssh://git@example.com/shop",
  };
  assert.deepEqual(secretsIn(env), []);
  assert.equal(
    masked("POSTGRES_PASSWORD=postgres; start postgres", { POSTGRES_PASSWORD: "postgres" }),
    "[redacted]; start postgres",
  );
});

test("a stream is masked wherever its chunks end, and no other byte changes", () => {
  const piece = fc.constantFrom(KEY, KEY.slice(0, 9), "s", "\xff\x00", "\n", "\r", "{", '"text":"');
  fc.assert(
    fc.property(fc.array(piece), fc.integer({ min: 1, max: 50 }), (pieces, size) => {
      const text = pieces.join("");
      assert.equal(streamed(text, [KEY], size), text.replaceAll(KEY, "[redacted]"));
    }),
    SEEDED,
  );
});

test("a key that is cut into deltas cannot be joined from the stream", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  const keys = fc.constantFrom(KEY, 'pa"ss\\wörd-81LmXw47');
  fc.assert(
    fc.property(keys, sizes, fc.integer({ min: 1, max: 200 }), (key, sizes, chunkSize) => {
      const events = [];
      for (let rest = `Use ${key} or ${key}, sk-ip it.`, turn = 0; rest; turn++) {
        const size = sizes[turn % sizes.length];
        events.push({ type: "say", text: rest.slice(0, size) }, { type: "think", text: "so" });
        rest = rest.slice(size);
      }
      const lines = Buffer.from(events.map((event) => JSON.stringify(event)).join("\n"));
      const output = streamed(lines.toString("latin1"), secretsIn({ API_KEY: key }), chunkSize);
      const read = Buffer.from(output, "latin1").toString().split("\n").map((line) =>
        JSON.parse(line)
      );
      const joined = read.filter(({ type }) => type === "say").map(({ text }) => text).join("");
      const [, first, second] = /^Use (.*)\[redacted\] or (.*)\[redacted\], sk-ip it\.$/.exec(
        joined,
      );
      for (const shown of [first, second]) assert.ok(key.slice(0, 16).startsWith(shown), joined);
    }),
    SEEDED,
  );
});

test("a key with a well-known prefix is masked though no variable holds it", () => {
  const keys = ["sk_live_", "sk-ant-api03-", "ghp_", "xai-", "AIza"]
    .map((prefix) => `${prefix}Zq81LmXw47TbVn20RcYd93Hk`).concat("AKIA" + "Q7XW81LMZT40VN20");
  for (const key of keys) {
    for (const form of ["%", "key=%, so", '{"text":"a\\n%"}', "\x1b[1;32m%\x1b[0m"]) {
      const [text, clean] = [key, "[redacted]"].map((each) => form.replace("%", each));
      assert.equal(redact(text, []), clean);
      for (const size of [1, 7, 100]) assert.equal(streamed(text, [], size), clean);
    }
  }
  const names = "npm_config_registry_for_all_scopes xai-grok-4-fast-reasoning-0709 " +
    "hf_hub_download_with_retry_v2 task-Zq81LmXw47TbVn20RcYd93Hk sk-learn-classification-report";
  assert.deepEqual([redact(names, []), streamed(names, [], 3)], [names, names]);
});
