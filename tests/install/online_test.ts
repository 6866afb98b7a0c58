/** First installs from the last commit, with empty caches. They need npm's registry. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { findProgram } from "../../lib/system/find-program.ts";
import { checkInstalled } from "../support/installed.ts";
import { exists, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

/** What it takes to reach the registry from this machine, and nothing else of its environment. */
function online(box) {
  const network = Object.entries(process.env)
    .filter(([name]) =>
      /^(https?_proxy|no_proxy|node_extra_ca_certs|ssl_cert_|deno_(cert|tls))/i.test(name)
    );
  const registry = execFileSync(findProgram("npm"), ["config", "get", "registry"]).toString()
    .trim();
  return {
    ...Object.fromEntries(network),
    NPM_CONFIG_REGISTRY: registry,
    DENO_DIR: box.folder("deno-cache"),
  };
}

test(
  "npm builds and installs the command from a git URL",
  async (box) => {
    for (const tool of ["node", "npm", "npx", "basename", "sed", "uname"]) {
      box.link(tool, findProgram(tool));
    }
    const url = `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`;
    const install = await box.run(["install", "-g", "--install-links", "--prefix", box.root, url], {
      command: [join(box.bin, "npm")],
      env: online(box),
    });
    assert.equal(install.code, 0, install.stdout + install.stderr);
    await checkInstalled(box, [join(box.bin, "harness-subagent")]);
  },
  NEEDS.posix,
  NEEDS.git,
);

test("a first run from a fresh clone works, and leaves the clone as it was", async (box) => {
  const clone = join(box.root, "clone");
  box.git("clone", "-q", ROOT, clone);
  fs.writeFileSync(join(box.project, "package.json"), '{"dependencies":{"absent":"1"}}');
  await checkInstalled(
    box,
    [Deno.execPath(), "run", "-q", "-P", join(clone, "main.ts")],
    online(box),
  );
  assert.equal(box.git("-C", clone, "status", "--porcelain", "--ignored"), "");
  assert.ok(!exists(box.project, "node_modules"));
}, NEEDS.git);
