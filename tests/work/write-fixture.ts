/**
 * `deno run -A tests/work/write-fixture.ts`: has 0.2.0 make the runs that `old_work_test.ts` opens,
 * and stores the project and the state directory as `tests/fixtures/format-2-work.json`.
 */
import { Buffer, isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { ROOT, Sandbox } from "../support/sandbox.ts";
import { childRuns, LINES, sh } from "../support/work.ts";

const box = new Sandbox();
box.link("sed", findProgram("sed"));
const release = box.folder("release");
const archive = spawnSync("git", ["archive", "f2b0f8e"], { cwd: ROOT, maxBuffer: 2 ** 26 });
spawnSync("tar", ["-x", "-C", release], { input: archive.stdout });
const options = { command: [Deno.execPath(), "run", "-q", "-P", join(release, "main.ts")] };

async function run(script, args) {
  childRuns(box, script);
  return (await box.json(args, 0, options)).id;
}

box.repository({ a: LINES, b: "1\n", c: "1\n", gone: "1\n", ".gitignore": "*.log\n" });
sh(box, "echo mine >> b; echo mine > notes; echo mine > draft");
const task = ["--backend", "codex", "--task", "x"];
const applied = await run("sed -i s/one/first/ a; rm notes", [...task, "--worktree"]);
await box.run(["apply", applied], options);
const resumed = await run("sed -i s/nine/second/ a; rm gone; echo 1 > own.log", [
  "resume",
  applied,
]);
const inPlace = await run("git checkout -q b; echo 1 > new", task);

// A run in place whose machine dies in the turn.
box.stub(
  "codex",
  (cli) => (cli.sh("echo cut > c; rm draft"), cli.init(), cli.signal("working"), cli.hang()),
);
const started = box.start(task, options);
const cut = await started.id();
await box.until("working");

const files = {};
const isNeedless = /\/hooks\/|\/(events\.jsonl|prompt\.md|\.reserve)$/;
for (const top of [box.project, box.state]) {
  for (const entry of fs.readdirSync(top, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const name = path.slice(box.root.length + 1);
    if (entry.isDirectory() && entry.name === "refs") files[`${name}/`] = "";
    if (!entry.isFile() || isNeedless.test(name)) continue;
    const bytes = fs.readFileSync(path);
    files[name] = isUtf8(bytes) && !bytes.includes(0)
      ? String(bytes).replaceAll(box.root, "$ROOT")
      : { base64: Buffer.from(bytes).toString("base64") };
  }
}
const fixture = { runs: { applied, resumed, inPlace, cut }, files };
fs.writeFileSync(join(ROOT, "tests/fixtures/format-2-work.json"), `${JSON.stringify(fixture)}\n`);
await box.run(["cancel", cut], options);
await box.dispose();
