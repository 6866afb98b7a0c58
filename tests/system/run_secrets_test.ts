import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { runSecrets } from "../../lib/system/run-secrets.ts";
import { redact } from "../../lib/text/secrets.ts";
import { NEEDS, test } from "../support/test.ts";

const shown = (text, sources) => redact(text, runSecrets({ env: {}, ...sources }));

test(".env files are read as people write them, in and around the project", (box) => {
  const files = {
    ".env":
      "\ufeffexport API_TOKEN = 'Xw81LmZt-a' # ours\r\nPORT=8080\r\nDB_PASSWORD=Xw81#LmZt-b\r\n",
    ".env.local": Buffer.from("\ufeffSECRET=Xw81LmZt-c\n", "utf16le"),
    "web/.envrc": 'export DATABASE_URL="postgres://app:Xw81LmZt-d@db/shop"',
    "web/apps/api/prod.env": "SECRET=Xw81LmZt-e\nSECRET=Xw81LmZt-f\n",
    "web/.devcontainer/.env": "SECRET=Xw81LmZt-g",
    "web/services/api/config/.env": "SECRET=Xw81LmZt-h",
    "web/.env.example": "SECRET=your-secret-here",
    "web/node_modules/x/.env": "SECRET=a-library-s-own",
    ".git/HEAD": "",
  };
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  const secrets = ["Xw81#LmZt-b", ...[..."acdefgh"].map((letter) => `Xw81LmZt-${letter}`)];
  const project = join(box.project, "web");
  assert.deepEqual(secrets.filter((each) => shown(each, { project }) !== "[redacted]"), []);
  const ordinary = "8080 your-secret-here a-library-s-own";
  assert.equal(shown(ordinary, { project }), ordinary);
});

test("in a large project, the full search finds what the quick one leaves", (box) => {
  for (let number = 0; number < 200; number++) box.write(`${number}/file`, "");
  box.write("apps/api/.env", "SECRET=Xw81LmZt-a");
  assert.equal(shown("Xw81LmZt-a", { project: box.project, search: "full" }), "[redacted]");
});

test("nothing above a project is read if its repository is the home directory", (box) => {
  box.write(".git/HEAD", "");
  box.write(".env", "SECRET=Xw81LmZt-a");
  box.write("app/main.js", "");
  const env = { HOME: box.project, USERPROFILE: box.project };
  assert.deepEqual(runSecrets({ env, project: join(box.project, "app") }), []);
});

test("a .env that is a pipe does not block", (box) => {
  assert.equal(spawnSync("mkfifo", [join(box.project, ".env")]).status, 0);
  assert.deepEqual(runSecrets({ env: {}, project: box.project }), []);
}, NEEDS.posix);

test("a command's keys are masked, and its other words stay", ({ project }) => {
  const masked = [
    "STRIPE_KEY=% npm test",
    'cd api && export DB_PASSWORD="%"; pytest',
    "deploy --api-token % --dry-run",
    "deploy --password=%",
    "curl -u admin:% localhost",
    "mysql -uroot -p% shop",
    "psql postgres://app:%@db/shop -c 'select 1'",
    "curl -H 'Authorization: Bearer %' localhost",
  ];
  for (const form of masked) {
    const line = form.replace("%", "q7Xw81LmZt40");
    assert.equal(shown(line, { project, commands: [line] }), form.replace("%", "[redacted]"));
  }
  const commands = [
    'API_TOKEN=$CI_TOKEN SECRET="$(cat secret.txt)" npm test',
    "pytest --no-password tests/unit_tests -k token_refresh",
    "psql postgres://app:${DB_PASSWORD}@db/shop",
    "docker run -u 1000:1000 -p8080:80 app && mvn -pl api && find . -print0",
    'curl -u "admin:$PASSWORD" localhost',
    null,
  ];
  assert.deepEqual(runSecrets({ env: {}, project, commands }), []);
});
