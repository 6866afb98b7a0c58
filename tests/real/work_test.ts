/** A worktree of a real npm package, with the real codex and no network. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { installPackage } from "../../scripts/tools.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { PACKAGE_WITH_TESTS } from "../support/real-clis.ts";
import { read } from "../support/sandbox.ts";
import { said, sh } from "../support/work.ts";
import { realTest } from "./real-test.ts";

realTest("codex", "an npm package's tests pass in its worktree", async ({ box, model, task }) => {
  const [source, runner] = PACKAGE_WITH_TESTS.map((spec) => installPackage(spec));
  const copying = { recursive: true, verbatimSymlinks: true };
  fs.cpSync(join(source, "deep-is"), box.project, copying);
  fs.cpSync(runner, join(box.project, "node_modules"), copying);
  box.repository({ ".gitignore": "node_modules/\n", "AGENTS.md": "PROJECT-RULE\n" });
  box.link("npm", findProgram("npm"));
  const test =
    `require("tape")("the child's test", (t) => (t.ok(require("../")([1], [1])), t.end()));`;
  model.steps = [
    {
      shell:
        `echo "[$(git log --format=%s)|$(git status -s)]"; cat > test/new.js <<'END'\n${test}\nEND`,
    },
    { text: "VERDICT — DONE" },
  ];

  const { id, run, verify, work } = await task(["--worktree", "--verify", "npm test"]);
  assert.deepEqual([verify.exit_code, work.files], [0, ["test/new.js"]]);
  assert.match(read(run, "verify.log"), /# the child's test\nok [^]*# ok/);
  assert.match(model.requests[0], /PROJECT-RULE/);
  assert.match(model.requests[1], /\[Start\|\]/);
  assert.equal(box.git("status", "--porcelain"), "");
  await said(box, ["apply", id]);
  assert.match(sh(box, "npm test"), /# the child's test\nok /);
});
