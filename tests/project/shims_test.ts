import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { read, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const shim = (name) => ({ command: [join(ROOT, "scripts", name)] });

test("the shims work through a chain of links, and spawn.sh prints no summary", async (box) => {
  box.link("deno", Deno.execPath());
  box.stub("muse");
  fs.symlinkSync(join(ROOT, "scripts", "spawn.sh"), join(box.home, "first"));
  box.link("second", "../home/first");
  const run = box.folder("run");
  fs.writeFileSync(join(run, "brief.md"), "Fix it");
  const args = ["--backend", "muse", "--model", "Spark", "--project", ".", "--run", "../run"];
  const { code, stdout } = await box.run(args, { command: [join(box.bin, "second")] });
  assert.deepEqual([code, stdout, read(run, "capture-status.txt")], [0, "", "ok-report\n"]);
  assert.equal(
    (await box.run(["muse"], shim("health.sh"))).stdout,
    "muse\t1.2.3\tlogin-unknown\t-\n",
  );
}, NEEDS.posix);

test("a shim takes deno, then harness-subagent, then npx, or says how to get one", async (box) => {
  const none = await box.run([], shim("health.sh"));
  assert.deepEqual([none.code, /install Deno/.test(none.stderr)], [127, true]);
  const main = join(ROOT, "main.ts");
  const runtimes = {
    npx: `-y deno@2.9.6 run -q -P ${main} `,
    "harness-subagent": "",
    deno: `run -q -P ${main} `,
  };
  for (const [name, lead] of Object.entries(runtimes)) {
    fs.writeFileSync(join(box.bin, name), `#!/bin/sh\necho ${name} "$@"`, { mode: 0o755 });
    assert.equal(
      (await box.run(["a  b"], shim("spawn.sh"))).stdout,
      `${name} ${lead}spawn --quiet a  b\n`,
    );
  }
}, NEEDS.posix);

test("a Windows checkout keeps the shims' line ends", (box) => {
  box.repository({ ".gitattributes": read(ROOT, ".gitattributes"), "scripts/spawn.sh": "a\nb\n" });
  fs.rmSync(join(box.project, "scripts"), { recursive: true });
  box.git("-c", "core.autocrlf=true", "checkout", "--", ".");
  assert.equal(read(box.project, "scripts/spawn.sh"), "a\nb\n");
}, NEEDS.git);
