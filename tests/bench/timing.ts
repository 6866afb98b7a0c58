/** What the benchmarks share. */
import fs from "node:fs";
import { join } from "node:path";

export const TASK = ["--model", "Astra", "--task", "Report at once"];

export const ms = (value) => `${Math.round(value)} ms`;

/** A shell script, so that the stub itself costs about a millisecond. */
export function stub(box, middle = "") {
  const lines = [
    "#!/bin/sh",
    `echo '{"type":"thread.started","thread_id":"t'$$'"}'`,
    middle,
    `echo 'VERDICT — done' > "$HARNESS_SUBAGENT_RUN/report.md"`,
    `echo '{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}'`,
    `echo '{"type":"turn.completed","usage":{"input_tokens":1,"output_tokens":1}}'`,
  ];
  fs.writeFileSync(join(box.bin, "codex"), lines.join("\n"), { mode: 0o755 });
}

export function time(box, [program, ...args]) {
  const start = performance.now();
  const options = { args, cwd: box.project, env: box.env, clearEnv: true };
  const { code } = new Deno.Command(program, options).outputSync();
  if (code !== 0) throw new Error(`exit ${code}: ${program} ${args}`);
  return performance.now() - start;
}

/** Milliseconds of processor time, with those of the processes that the command waited for. */
export function processorTime(box, command) {
  const args = ["-c", 'TIMEFORMAT="%3U %3S"; time "$@" > /dev/null 2>&1', "bash", ...command];
  const options = { args, cwd: box.project, env: box.env, clearEnv: true };
  const { code, stderr } = new Deno.Command(join(box.bin, "bash"), options).outputSync();
  if (code !== 0) throw new Error(`exit ${code}: ${command.join(" ")}`);
  const [user, system] = new TextDecoder().decode(stderr).split(" ").map(Number);
  return 1000 * (user + system);
}

/**
 * The commands take turns, so that a slow minute hits all alike. The first round is a warm-up.
 * `before` runs ahead of each command, and is not timed.
 */
export function medians(box, commands, rounds, before = () => {}, measure = time) {
  const timed = (command) => (before(), measure(box, command));
  const samples = Array.from({ length: rounds + 1 }, () => commands.map(timed)).slice(1);
  return commands.map((_, index) =>
    samples.map((round) => round[index]).sort((a, b) => a - b)[rounds >> 1]
  );
}
