import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { watchdogCommand } from "../../lib/run/watchdog.ts";
import { ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

test("a background run goes on when the program's folder is replaced under it", async (box) => {
  const folder = box.folder("skill");
  for (const name of ["main.ts", "deno.json", "deno.lock", "lib"]) {
    fs.cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  }
  box.repository({ a: "1" });
  box.stub("codex", [async (cli) => {
    cli.init();
    cli.signal("working");
    await cli.until("go");
    cli.fail("You've hit your usage limit. Try again in 1 second.");
  }, (cli) => (cli.write("a", "2"), cli.succeed())]);
  const command = [Deno.execPath(), "run", "-q", "-P", join(folder, "main.ts")];
  const args = ["--worktree", "--verify", "exit 0", "--wait", "0"];
  const { id } = await box.task("codex", args, 75, { command });
  await box.until("working");
  for (const path of fs.readdirSync(folder, { recursive: true })) {
    if (path.endsWith(".ts")) fs.writeFileSync(join(folder, path), "export {};");
  }
  box.signal("go");
  const result = await box.json(["wait", id]);
  assert.deepEqual([result.changed_files, result.verify.exit_code], [["a"], 0]);
}, NEEDS.git);

// To Deno, a `deno compile` executable is its own path, just as `deno` is here.
test("Deno passes the watchdog's command on as it is", async (box) => {
  box.write("probe.js", 'console.log(Deno.permissions.querySync({ name: "run" }).state)');
  const [program, ...args] = watchdogCommand([Deno.execPath(), "probe.js"]);
  const child = spawn(program, args, { cwd: box.project, env: box.env });
  child.stdin.end("a record\n");
  // Deno's rewriting would add `run -A`.
  assert.equal((await child.stdout.toArray()).join(""), "prompt\n");
}, NEEDS.posix);
