/** `deno task bench`: prints the figures of references/performance.md. Linux or macOS. */
import fs from "node:fs";
import { join } from "node:path";
import { formatTable } from "../../lib/output/table.ts";
import { PERMISSION_FLAGS } from "../../lib/permissions.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { BUNDLE } from "../../scripts/bundle.ts";
import { compile, executableName, HOST } from "../../scripts/compile.ts";
import { CACHE } from "../../scripts/tools.ts";
import { COMMAND, read, Sandbox } from "../support/sandbox.ts";
import { medians, ms, stub, TASK, time } from "./timing.ts";

const ROUNDS = 40;
const builds = join(CACHE, "bench");
compile("bun", [HOST], builds);
const deno = [Deno.execPath(), "run", "-q"];
const FORMS = {
  "source (Deno)": COMMAND,
  "bundle (Deno)": [...deno, "--no-config", ...PERMISSION_FLAGS, BUNDLE],
  "bundle (Node)": [findProgram("node"), BUNDLE],
  "executable (Bun)": [join(builds, executableName(HOST))],
};

const box = new Sandbox();
box.env.CODEX_API_KEY = "sk-made-up-so-that-redaction-runs";
for (const tool of ["head", "yes"]) box.link(tool, findProgram(tool));

/** The stub reads its parent's high-water mark as its last act; `ps` gives the size then. */
function peakMegabytes(command, megabytes) {
  const item = { type: "command_execution", command: "ls", aggregated_output: "x".repeat(900) };
  const line = JSON.stringify({ type: "item.completed", item });
  const peak = join(box.root, "peak");
  stub(
    box,
    `yes '${line}' | head -n ${Math.ceil(megabytes * 2 ** 20 / line.length)}
    { grep VmHWM /proc/$PPID/status || /bin/ps -o rss= -p $PPID; } > '${peak}'`,
  );
  time(box, [...command, ...TASK]);
  fs.rmSync(join(box.state, "runs"), { recursive: true });
  return `${Math.round(/\d+/.exec(read(peak))[0] / 1024)} MB`;
}

const spawns = Object.values(FORMS).map((command) => [...command, ...TASK]);

stub(box);
fs.writeFileSync(join(box.root, "empty.js"), "");
// The least that any launcher does through Deno's `node:` modules: one child on pipes, one file.
const SKELETON = `import { spawn } from "node:child_process";
  import fs from "node:fs";
  import process from "node:process";
  const env = { ...process.env, HARNESS_SUBAGENT_RUN: process.env.HOME };
  spawn("codex", { env }).stdout.on("data", (bytes) => fs.writeFileSync("../events", bytes));`;
fs.writeFileSync(join(box.root, "skeleton.js"), SKELETON);
const [empty, skeleton, ...times] = medians(box, [
  [...deno, join(box.root, "empty.js")],
  [...deno, ...PERMISSION_FLAGS, join(box.root, "skeleton.js")],
  ...spawns,
  ...spawns.map((command) => [...command, "--dry-run"]),
], ROUNDS);
console.log(formatTable([
  ["", "whole spawn", "x empty", "of it, start-up", "peak at 50 MB", "peak at 500 MB"],
  ["empty Deno program", ms(empty), "1.0"],
  ["five-line launcher (Deno)", ms(skeleton), (skeleton / empty).toFixed(1)],
  ...Object.entries(FORMS).map(([name, command], index) => [
    name,
    ms(times[index]),
    (times[index] / empty).toFixed(1),
    ms(times[index + spawns.length]),
    peakMegabytes(command, 50),
    peakMegabytes(command, 500),
  ]),
]));

stub(box);
const records = join(box.state, "records");
const record = read(records, fs.readdirSync(records)[0], "record.json");
for (let count = fs.readdirSync(records).length; count < 1000; count++) {
  const id = `20200101-000000-${String(count).padStart(6, "0")}`;
  fs.writeFileSync(
    join(box.folder("state", "records", id), "record.json"),
    record.replace(/\d{8}-\d{6}-\w{6}/g, id),
  );
}
console.log(`status over 1,000 runs (source): ${ms(medians(box, [[...COMMAND, "status"]], 5)[0])}`);

await box.dispose();
