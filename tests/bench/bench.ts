/** `deno task bench [COMMIT]`: start-up beside a commit, memory and many runs. Linux or macOS. */
import fs from "node:fs";
import { join } from "node:path";
import { formatTable } from "../../lib/reply/table.ts";
import { PERMISSION_FLAGS } from "../../lib/permissions.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { executableName, HOST } from "../../scripts/compile.ts";
import { CACHE, mustRun, ROOT } from "../../scripts/tools.ts";
import { COMMAND, read, Sandbox } from "../support/sandbox.ts";
import { medians, ms, processorTime, stub, TASK, time } from "./timing.ts";

const ROUNDS = 40;
/** By default, the last release. */
const [BASE = "f2b0f8e"] = Deno.args;
const deno = [Deno.execPath(), "run", "-q"];
const box = new Sandbox();
box.env.CODEX_API_KEY = "sk-made-up-so-that-redaction-runs";
for (const tool of ["head", "yes"]) box.link(tool, findProgram(tool));

function buildsOf(root) {
  const out = box.folder(root === ROOT ? "build" : "base-build");
  const compile = ["task", "-q", "compile", "--runtime", "bun", "--target", HOST, "--out", out];
  mustRun([Deno.execPath(), ...compile], { cwd: root });
  const bundle = join(root, "dist", "harness-subagent.mjs");
  return {
    "source (Deno)": [...deno, "-P", join(root, "main.ts")],
    "bundle (Deno)": [...deno, "--no-config", ...PERMISSION_FLAGS, bundle],
    "bundle (Node)": [findProgram("node"), bundle],
    "executable (Bun)": [join(out, executableName(HOST))],
  };
}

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
  fs.rmSync(box.state, { recursive: true });
  return `${Math.round(/\d+/.exec(read(peak))[0] / 1024)} MB`;
}

function measureSpawns() {
  const builds = buildsOf(ROOT);
  const release = box.folder("release");
  mustRun(["sh", "-c", 'git archive "$1" | tar -x -C "$2"', "sh", BASE, release]);
  fs.symlinkSync(join(CACHE, "npm"), join(box.folder("release", ".cache"), "npm"));
  const old = buildsOf(release);
  stub(box);
  fs.writeFileSync(join(box.root, "empty.js"), "");
  const names = Object.keys(builds);
  const [empty, ...times] = medians(
    box,
    [
      [...deno, join(box.root, "empty.js")],
      ...names.flatMap((name) => [[...builds[name], ...TASK], [...old[name], ...TASK]]),
    ],
    ROUNDS,
    undefined,
    processorTime,
  );
  const elapsed = medians(box, names.map((name) => [...builds[name], ...TASK]), ROUNDS);
  console.log(formatTable([
    ["", "processor", BASE, `x ${BASE}`, "elapsed", "peak at 50 MB", "peak at 500 MB"],
    ["empty Deno program", ms(empty)],
    ...names.map((name, index) => {
      const [now, before] = times.slice(2 * index);
      const peaks = [50, 500].map((megabytes) => peakMegabytes(builds[name], megabytes));
      return [
        name,
        ms(now),
        ms(before),
        (now / before).toFixed(2),
        ms(elapsed[index]),
        ...peaks,
      ];
    }),
  ]));
}

/** Each run has a session, and half of them a `--run` directory, which `clean` has to keep. */
function measureRuns(count) {
  stub(box);
  const named = join(box.root, "named");
  time(box, [...COMMAND, ...TASK]);
  time(box, [...COMMAND, ...TASK, "--run", join(named, "first")]);
  const records = fs.readdirSync(join(box.state, "records")).map((id) => box.record(id));
  for (let number = records.length; number < count; number++) {
    const { plan, ...record } = records[number % 2];
    const id = `20200101-000000-${String(number).padStart(6, "0")}`;
    const directory = plan.ownsDirectory
      ? box.folder("state", "runs", id)
      : box.folder("named", id);
    const project = number % 10 === 0 ? box.project : box.home;
    const copy = { ...record, sessionId: id, plan: { ...plan, id, directory, project } };
    fs.writeFileSync(join(box.folder("state", "records", id), "record.json"), JSON.stringify(copy));
    fs.writeFileSync(join(box.folder("state", "sessions", `codex-${id}`), "1"), id);
  }
  const [status] = medians(box, [[...COMMAND, "status"]], 5);
  const clean = time(box, [...COMMAND, "clean", "--older-than", "0"]);
  const left = fs.readdirSync(join(box.state, "records")).length;
  if (left !== count / 2) throw new Error(`clean left ${left} of ${count} runs`);
  for (const folder of [box.state, named]) fs.rmSync(folder, { recursive: true });
  return [String(count), ms(status), ms(clean)];
}

measureSpawns();
console.log(formatTable([["runs", "status", "clean"], ...[1000, 10_000].map(measureRuns)]));
await box.dispose();
