/**
 * A stand-in for a vendor's CLI: `stub-cli.ts FOLDER NAME ARGS…`. FOLDER/NAME.json holds a test's
 * scripts, one for each launch of a session, and the replies to questions such as `--version`.
 */
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { DIALECTS } from "./stub-dialects.ts";

const [folder, name, ...args] = Deno.args;
const { scripts, replies, data } = JSON.parse(
  fs.readFileSync(join(folder, `${name}.json`), "utf8"),
);
const dialect = DIALECTS[name];
const log = (file, entry) => fs.appendFileSync(join(folder, file), `${JSON.stringify(entry)}\n`);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const hang = () => sleep(120_000);

function write(stream, content) {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  for (let done = 0; done < bytes.length;) done += stream.writeSync(bytes.subarray(done));
}

/** Code that holds a lock for as long as its process lives. */
const showLife = () => {
  const file = JSON.stringify(join(folder, `alive-${crypto.randomUUID()}`));
  return `(globalThis.life = Deno.createSync(${file})).lockSync(true);`;
};
(0, eval)(showLife());

const known = { "--version": { out: `${name} 1.2.3\n` }, ...dialect.replies, ...replies };
const question = Object.keys(known).sort((a, b) => b.length - a.length)
  .find((words) => `${args.join(" ")} `.startsWith(`${words} `));
const answers = known[question];
if (answers) {
  log("questions.jsonl", { name, question, pid: Deno.pid });
  const asked = fs.readFileSync(join(folder, "questions.jsonl"), "utf8").split("\n")
    .filter((line) => line.includes(JSON.stringify({ name, question }).slice(0, -1))).length;
  const all = [answers].flat();
  const { out = "", err = "", code = 0, hangs } = all[asked - 1] ?? all.at(-1);
  if (hangs) await hang();
  write(Deno.stdout, out);
  write(Deno.stderr, err);
  Deno.exit(code);
}

const flags = {};
const words = [];
for (let index = 0; index < args.length; index++) {
  const arg = args[index];
  const [, flag, value] = /^(--[\w-]+)=(.*)/.exec(arg) ?? [];
  if (dialect.values.split(" ").includes(flag)) flags[flag] = value;
  else if (dialect.values.split(" ").includes(arg)) flags[arg] = args[++index];
  else if (dialect.switches.split(" ").includes(arg)) flags[arg] = true;
  else if (!arg.startsWith("-")) words.push(arg);
  else {
    write(Deno.stderr, `unknown flag ${arg}\n`);
    Deno.exit(2);
  }
}
if (words.some((word, index) => index === 0 && word !== (dialect.command ?? "exec"))) Deno.exit(2);

const given = flags["--prompt-file"]
  ? fs.readFileSync(flags["--prompt-file"], "utf8")
  : await new Response(Deno.stdin.readable).text();
const prompt = dialect.prompt?.(given) ?? given;
const sessionId = dialect.session(flags, words) ?? crypto.randomUUID();
const turnsFile = join(folder, `turns-${sessionId}`);
fs.appendFileSync(turnsFile, "x");
const turns = fs.statSync(turnsFile).size;
const env = Deno.env.toObject();
log("launches.jsonl", {
  name,
  args,
  flags,
  prompt,
  sessionId,
  env,
  cwd: Deno.cwd(),
  pid: Deno.pid,
});

const emit = (event) => event && write(Deno.stdout, `${JSON.stringify(event)}\n`);
const cli = {
  data,
  flags,
  prompt,
  sessionId,
  env,
  fs,
  emit,
  sleep,
  hang,
  exit: Deno.exit,
  reportPath: /write your report to (.+?\.md) \(/.exec(prompt)?.[1],
  out: (content) => write(Deno.stdout, content),
  err: (content) => write(Deno.stderr, content),
  init: (id = sessionId, turn = turns) => emit(dialect.init(id, turn)),
  say: (text) => emit(dialect.say(text)),
  tool: (command) => emit(dialect.tool(command)),
  finish: (answer = "Done.") => dialect.finish(answer, sessionId, turns, flags).forEach(emit),
  fail(text, code = 1) {
    const event = dialect.fail(text, sessionId);
    if (event) [event].flat().forEach(emit);
    else cli.err(`${text}\n`);
    Deno.exit(code);
  },
  write(path, content) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
  },
  report: (content) => cli.write(cli.reportPath, content),
  /** A whole good turn. */
  succeed(report = "VERDICT — done\n\nDetails.\n") {
    cli.init();
    if (cli.reportPath) cli.report(report);
    cli.finish(cli.reportPath ? "Done." : report);
  },
  sh(command) {
    const { status, stdout, stderr } = spawnSync("/bin/sh", ["-c", command], { encoding: "utf8" });
    if (status !== 0) throw new Error(stderr);
    return stdout;
  },
  ignoreTerm: () => process.on("SIGTERM", () => {}),
  /** Starts a long-lived process in a session of its own, and waits until it is set up. */
  async daemon({ bare = false, holdsPipes = false, stubborn = false } = {}) {
    const ready = join(folder, `ready-${crypto.randomUUID()}`);
    const code = `${stubborn ? 'Deno.addSignalListener("SIGTERM", () => {});' : ""}
      ${showLife()} Deno.writeTextFileSync(Deno.args[0], ""); setTimeout(() => {}, 120000);`;
    const child = spawn(Deno.execPath(), ["eval", "--no-config", code, ready], {
      detached: true,
      env: bare ? { DENO_DIR: env.DENO_DIR } : env,
      stdio: holdsPipes ? ["ignore", "inherit", "inherit"] : "ignore",
    });
    child.unref();
    log("daemons.jsonl", { pid: child.pid });
    while (!fs.existsSync(ready)) await sleep(10);
  },
  /** For meeting the test: it sees what is signalled here, and the other way round. */
  signal: (sign) => fs.writeFileSync(join(folder, `sign-${sign}`), ""),
  async until(sign) {
    while (!fs.existsSync(join(folder, `sign-${sign}`))) await sleep(20);
  },
};

await (0, eval)(`(${scripts[turns - 1] ?? scripts.at(-1)})`)(cli);
Deno.exit(0);
