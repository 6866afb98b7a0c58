import assert from "node:assert/strict";
import * as fc from "fast-check";
import { hostForResume } from "../../lib/run/resume/environment.ts";
import { rememberEnvironment, restoreEnvironment } from "../../lib/store/environment.ts";
import { finderOfLostSecrets, fingerprintOf } from "../../lib/store/fingerprints.ts";
import { PLAN } from "../support/histories.ts";
import { SEEDED } from "../support/module-test.ts";

const takeUp = (atLaunch, caller, plan = PLAN) =>
  restoreEnvironment({ plan, environment: rememberEnvironment(atLaunch, plan) }, caller);

Deno.test("only the variables that choose tools and accounts are stored, and no secret", () => {
  const { values, hashes } = rememberEnvironment({
    PATH: "/venv/bin:/bin",
    CODEX_HOME: "/work",
    CODEX_API_KEY: "short",
    HTTPS_PROXY: "http://me:pa55-w0rd@proxy.invalid",
    CLAUDE_CONFIG_DIR: "/of/another/cli",
    CUSTOMER: "Acme",
  }, PLAN);
  assert.deepEqual(values, { PATH: "/venv/bin:/bin", CODEX_HOME: "/work" });
  assert.deepEqual(Object.keys(hashes).sort(), [
    "CLAUDE_CONFIG_DIR",
    "CODEX_API_KEY",
    "CUSTOMER",
    "HTTPS_PROXY",
  ]);
  assert.notEqual(rememberEnvironment({ CUSTOMER: "Acme" }, PLAN).hashes.CUSTOMER, hashes.CUSTOMER);
});

Deno.test("a login key may be renewed, but only the run's own, and only if it had one", () => {
  const keys = (value) => ({ CODEX_API_KEY: value, ANTHROPIC_API_KEY: value });
  assert.deepEqual(takeUp(keys("old"), keys("new")), {
    env: { CODEX_API_KEY: "new" },
    missing: ["ANTHROPIC_API_KEY"],
    renewed: ["CODEX_API_KEY"],
    essential: [],
  });
  const reviewed = { ...PLAN, reviewers: [{ ...PLAN, backend: "claude" }] };
  assert.deepEqual(takeUp(keys("old"), keys("new"), reviewed).env, keys("new"));
  assert.deepEqual(takeUp({}, keys("new")).env, {});
});

Deno.test("what a shell or a parent agent sets for itself is not missed", () => {
  assert.deepEqual(
    takeUp({ SHLVL: "2", OLDPWD: "/", CLAUDECODE: "1", TERM: "dumb" }, {}).missing,
    [],
  );
});

Deno.test("whatever the caller has, the run gets no value that it did not have", () => {
  const names = fc.constantFrom("PATH", "HOME", "CODEX_HOME", "DATABASE_URL", "API_TOKEN", "A");
  const environment = fc.dictionary(names, fc.constantFrom("", "one", "tw0-and-thr33"));
  fc.assert(
    fc.property(environment, environment, (atLaunch, caller) => {
      const { env, missing } = takeUp(atLaunch, caller);
      for (const [name, value] of Object.entries(env)) assert.equal(value, atLaunch[name]);
      assert.deepEqual([...Object.keys(env), ...missing].sort(), Object.keys(atLaunch).sort());
      assert.deepEqual(takeUp(atLaunch, atLaunch).env, { ...atLaunch });
    }),
    SEEDED,
  );
});

Deno.test("a secret is found by its fingerprint anywhere in a text", () => {
  const text = fc.string({ unit: "binary" });
  const salt = "9f86d081884c7d65";
  fc.assert(
    fc.property(
      text,
      fc.string({ unit: "binary", minLength: 6 }),
      text,
      (before, secret, after) => {
        const stored = { salt, secrets: [fingerprintOf(salt, secret)] };
        assert.deepEqual(finderOfLostSecrets(stored, [])(before + secret + after), [secret]);
        assert.deepEqual(finderOfLostSecrets(stored, [])(secret.slice(1)), []);
        assert.deepEqual(finderOfLostSecrets(stored, [secret])(secret), []);
      },
    ),
    SEEDED,
  );
});

Deno.test("a run goes neither without its key, nor with one that is for another provider", () => {
  const atLaunch = { CODEX_API_KEY: "a", OPENAI_BASE_URL: "https://a.invalid" };
  const essential = (caller) => takeUp(atLaunch, caller).essential;
  assert.deepEqual(essential({}), ["CODEX_API_KEY"]);
  assert.deepEqual(essential({ CODEX_API_KEY: "b", OPENAI_BASE_URL: "https://b.invalid" }), [
    "CODEX_API_KEY",
  ]);
  assert.deepEqual(essential({ ...atLaunch, OPENAI_BASE_URL: "https://b.invalid" }), []);
  assert.deepEqual(essential({ ...atLaunch, CODEX_API_KEY: "rotated" }), []);
});

Deno.test("a resume keeps the provider that its caller leaves unset, and names a change", () => {
  const resume = (atLaunch, env, options) =>
    hostForResume(
      { env },
      { plan: PLAN, environment: rememberEnvironment(atLaunch, PLAN) },
      options,
    );
  const company = { OPENAI_BASE_URL: "https://company.invalid", CODEX_HOME: "/work" };
  assert.deepEqual(resume(company, company).warnings, []);
  const { host, warnings } = resume({ ...company, CODEX_API_KEY: "a" }, { CODEX_HOME: "/own" });
  assert.deepEqual(host.env, { ...company, CODEX_HOME: "/own" });
  assert.match(
    warnings.join("\n"),
    /kept .*: OPENAI_BASE_URL\n.*differ .*: CODEX_HOME, CODEX_API_KEY$/,
  );

  const secret = { OPENAI_BASE_URL: "https://me:c0rrect-h0rse@company.invalid" };
  assert.throws(() => resume(secret, {}), /had OPENAI_BASE_URL, .* another provider/);
  assert.equal(resume(secret, { OPENAI_BASE_URL: "" }).warnings.length, 1);
  assert.deepEqual(resume(secret, {}, { isHandOver: true }).warnings, []);
});
