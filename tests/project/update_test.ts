import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { watchdogCommand } from "../../lib/run/supervisor/watchdog.ts";
import { promptsOf, stubAgent } from "../support/agents.ts";
import { ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

/** Gives the command of a copy of the program, and the step that guts that copy. */
function installCopy(box) {
  const folder = box.folder("skill");
  for (const name of ["main.ts", "deno.json", "deno.lock", "lib"]) {
    fs.cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  }
  const replace = () => {
    for (const path of fs.readdirSync(folder, { recursive: true })) {
      if (path.endsWith(".ts")) fs.writeFileSync(join(folder, path), "export {};");
    }
  };
  return { command: [Deno.execPath(), "run", "-q", "-P", join(folder, "main.ts")], replace };
}

test("a background run goes on when the program's folder is replaced under it", async (box) => {
  const { command, replace } = installCopy(box);
  box.repository({ a: "1" });
  box.stub("codex", [async (cli) => {
    cli.init();
    cli.signal("working");
    await cli.until("go");
    cli.fail("You've hit your usage limit. Try again in 1 second.");
  }, (cli) => (cli.write("a", "2"), cli.succeed())]);
  const args = ["--worktree", "--verify", "exit 0", "--wait", "0"];
  const { id } = await box.task("codex", args, 75, { command });
  await box.until("working");
  replace();
  box.signal("go");
  const result = await box.json(["wait", id]);
  assert.deepEqual([result.changed_files, result.verify.exit_code], [["a"], 0]);
}, NEEDS.git);

test("so does an ACP agent's run, although each of its turns starts the program again", async (box) => {
  const { command, replace } = installCopy(box);
  stubAgent(box, async (agent) => {
    agent.signal("working");
    await agent.until("go");
    agent.say("VERDICT — done");
  });
  const args = ["--verify", "exit 1", "--fix-rounds", "1", "--wait", "0"];
  const { id } = await box.task("bot", args, 75, { command });
  await box.until("working");
  replace();
  box.signal("go");
  const { verdict, verify } = await box.json(["wait", id], 1);
  assert.deepEqual([verdict, verify.rounds, promptsOf(box).length], ["done", 1, 2]);
  assert.deepEqual(fs.readdirSync(box.env.TMPDIR), []);
});

// To Deno, a `deno compile` executable is its own path, just as `deno` is here.
test("Deno passes the watchdog's command on as it is", async (box) => {
  box.write("probe.js", 'console.log(Deno.permissions.querySync({ name: "run" }).state)');
  const [program, ...args] = watchdogCommand([Deno.execPath(), "probe.js"]);
  const child = spawn(program, args, { cwd: box.project, env: box.env });
  child.stdin.end("a record\n");
  // Deno's rewriting would add `run -A`.
  assert.equal((await child.stdout.toArray()).join(""), "prompt\n");
}, NEEDS.posix);
