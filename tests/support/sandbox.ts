/** A home, a PATH and a project built from nothing, and the product as a process inside them. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { findProgram } from "../../lib/system/find-program.ts";
import { listProcesses } from "../../lib/system/process-table.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const isWindows = process.platform === "win32";
export const CLIS = "claude codex grok agy cursor muse gemini opencode copilot".split(" ");

/** A JSON array, such as `["node","dist/harness-subagent.mjs"]`, points the tests at a build. */
const BUILD = process.env.HARNESS_SUBAGENT_TEST_COMMAND;
export const COMMAND = BUILD
  ? JSON.parse(BUILD)
  : [Deno.execPath(), "run", "-q", "-P", join(ROOT, "main.ts")];

/** The sandbox's PATH holds links to these and nothing else: no runtime, and no agent's CLI. */
const TOOLS = "sh bash git cat chmod dirname env grep ln ls mkdir mkfifo mv readlink rm sleep touch"
  .split(" ");

const denoDirectory = process.env.DENO_DIR ??
  JSON.parse(spawnSync(Deno.execPath(), ["info", "--json"], { encoding: "utf8" }).stdout).denoDir;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Polls for a truthy value. The limit only keeps a broken build from hanging the suite. */
export async function eventually(look, limitMs = 60_000) {
  for (const end = Date.now() + limitMs; Date.now() < end; await sleep(50)) {
    const value = await look();
    if (value) return value;
  }
  assert.fail(`never came true: ${look}`);
}

export async function isAlive(pid) {
  return (await listProcesses("no mark")).some((row) => row.pid === pid);
}

export class Sandbox {
  root = fs.realpathSync(Deno.makeTempDirSync({ prefix: "hs-test-" }));
  project = this.folder("my próject");
  home = this.folder("home");
  state = join(this.root, "state");
  bin = this.folder("bin");
  stubs = this.folder("stubs");
  env = {
    PATH: this.bin,
    HOME: this.home,
    TMPDIR: this.folder("tmp"),
    TZ: "UTC",
    DENO_DIR: denoDirectory,
    DENO_NO_UPDATE_CHECK: "1",
    HARNESS_SUBAGENT_HOME: this.state,
  };
  #started = new Set();

  constructor() {
    if (isWindows) {
      const { SystemRoot, ComSpec, PATHEXT } = process.env;
      const [TEMP, git] = [this.env.TMPDIR, findProgram("git")];
      const PATH = [this.bin, join(SystemRoot, "System32"), ...(git ? [dirname(git)] : [])].join(
        delimiter,
      );
      Object.assign(this.env, { SystemRoot, ComSpec, PATHEXT, PATH, TEMP, USERPROFILE: this.home });
    } else for (const tool of TOOLS) this.link(tool, findProgram(tool));
  }

  folder(...parts) {
    fs.mkdirSync(join(this.root, ...parts), { recursive: true });
    return join(this.root, ...parts);
  }

  link(name, target) {
    fs.symlinkSync(target, join(this.bin, name));
  }

  /** Installs a stub. Scripts are sent as source, so they can use only `cli` and `cli.data`. */
  stub(name, scripts = (cli) => cli.succeed(), { replies = {}, data = {} } = {}) {
    const sources = [scripts].flat().map(String);
    fs.writeFileSync(
      join(this.stubs, `${name}.json`),
      JSON.stringify({ scripts: sources, replies, data }),
    );
    const stub = join(ROOT, "tests", "support", "stub-cli.ts");
    const line = [Deno.execPath(), "run", "-qA", "--no-config", stub, this.stubs, name]
      .map((word) => `"${word}"`).join(" ");
    const binary = join(this.bin, name === "cursor" ? "cursor-agent" : name);
    if (isWindows) fs.writeFileSync(`${binary}.cmd`, `@${line} %*\r\n`);
    else fs.writeFileSync(binary, `#!/bin/sh\nexec ${line} "$@"\n`, { mode: 0o755 });
  }

  logged(kind) {
    // A stub may be writing the last line just now.
    const lines = readIfThere(this.stubs, `${kind}.jsonl`).split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  get launches() {
    return this.logged("launches");
  }

  signal(sign) {
    fs.writeFileSync(join(this.stubs, `sign-${sign}`), "");
  }

  until(sign) {
    return eventually(() => fs.existsSync(join(this.stubs, `sign-${sign}`)));
  }

  /** The stubs and daemons that still run. Each holds a lock, which no reused pid can fake. */
  survivors() {
    return fs.readdirSync(this.stubs).filter((name) => name.startsWith("alive-")).filter((name) => {
      using file = Deno.openSync(join(this.stubs, name), { write: true });
      return !file.tryLockSync(true);
    });
  }

  /** Starts the product, as the leader of a process group. `ended` resolves with its output. */
  start(args, { input, env, cwd = this.project, command = COMMAND } = {}) {
    // Not node:child_process, which would add `--allow-all` to a `deno run` without flags.
    const child = new Deno.Command(command[0], {
      args: [...command.slice(1), ...args],
      cwd,
      clearEnv: true,
      env: { ...this.env, ...env },
      detached: !isWindows,
      stdin: input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    if (input !== undefined) new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
    const output = { stdout: "", stderr: "" };
    const closing = new AbortController();
    const reads = ["stdout", "stderr"].map((name) =>
      child[name].pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: (text) => void (output[name] += text) }), closing)
        .catch(() => {})
    );
    const ended = Promise.all([child.status, ...reads])
      .then(([{ code, signal }]) => ({ code: signal ? null : code, ...output }));
    const id = () => eventually(() => /run (\S+) started/.exec(output.stderr)?.[1]);
    this.#started.add(child);
    child.status.then(() => this.#started.delete(child));
    return { child, ended, id, output, closeOutput: () => closing.abort() };
  }

  run(args, options) {
    return this.start(args, options).ended;
  }

  /** Runs with `--json`, checks the exit code and returns the value. */
  async json(args, code = 0, options) {
    const ended = await this.run([...args, "--json"], options);
    assert.deepEqual([ended.code, ended.stdout !== ""], [code, true], ended.stdout + ended.stderr);
    return JSON.parse(ended.stdout);
  }

  /** One task for a CLI. */
  task(backend, args = [], code = 0, options) {
    return this.json(["--backend", backend, "--task", "Fix it", ...args], code, options);
  }

  /** Expects one line that matches, no launch, and no change to any file. */
  async refused(args, message, options) {
    const before = [this.launches.length, this.#files()];
    const { code, stdout, stderr } = await this.run(args, options);
    assert.deepEqual([code, stdout], [2, ""], stderr);
    assert.match(stderr, message);
    assert.equal(stderr.trim().split("\n").length, 1, stderr);
    assert.deepEqual([this.launches.length, this.#files()], before);
  }

  #files() {
    return fs.readdirSync(this.root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
      .filter((path) =>
        ![this.stubs, this.state, this.home, this.env.TMPDIR].some((own) => path.startsWith(own))
      )
      .map((path) => `${path} ${fs.statSync(path).mtimeMs}`).sort();
  }

  record(id) {
    return JSON.parse(read(this.state, "records", id, "record.json"));
  }

  write(path, content) {
    fs.mkdirSync(dirname(join(this.project, path)), { recursive: true });
    fs.writeFileSync(join(this.project, path), content);
  }

  git(...args) {
    const { status, stdout, stderr } = spawnSync(findProgram("git"), args, {
      cwd: this.project,
      env: this.env,
      encoding: "utf8",
    });
    assert.equal(status, 0, stderr);
    return stdout;
  }

  /** Makes the project a repository; with files, it gets one commit of them. */
  repository(files = {}) {
    fs.writeFileSync(
      join(this.home, ".gitconfig"),
      "[user]\nname = test\nemail = test@localhost\n[gc]\nauto = 0\n",
    );
    this.git("init", "-q");
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    if (Object.keys(files).length === 0) return;
    this.git("add", "-A");
    this.git("commit", "-qm", "Start");
  }

  async cancelAll() {
    const records = join(this.state, "records");
    const live = (fs.existsSync(records) ? fs.readdirSync(records) : []).filter((id) =>
      /"outcome":"(queued|running|waiting)"/.test(readIfThere(records, id, "record.json"))
    );
    if (live.length > 0) await this.run(["cancel", ...live], { cwd: this.root });
  }

  async dispose() {
    for (const child of this.#started) child.kill();
    await this.cancelAll();
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 20 });
  }
}

export function read(...parts) {
  return fs.readFileSync(join(...parts), "utf8");
}

export function readIfThere(...parts) {
  return exists(...parts) ? read(...parts) : "";
}

export function exists(...parts) {
  return fs.existsSync(join(...parts));
}
