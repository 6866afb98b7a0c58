/** `deno task bench:queue`: what queued runs cost, and whether finished runs slow the queue. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { briefFromText } from "../../lib/capture/brief.ts";
import { cancelRuns } from "../../lib/operations/cancel.ts";
import { spawn } from "../../lib/operations/spawn.ts";
import { listProcesses } from "../../lib/system/process-table.ts";
import { hostOf } from "../support/custody.ts";
import { eventually, read, Sandbox, sleep } from "../support/sandbox.ts";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** One run that works until the sign "go", and `count` behind it. */
async function backlog(box, count) {
  box.stub("codex", async (cli) => (cli.init(), await cli.until("go"), cli.succeed()));
  const ids = [];
  for (let number = 0; number <= count; number++) {
    const options = { backend: "codex", parallel: 1, wait: 0 };
    ids.push((await spawn(hostOf(box), briefFromText(`task ${number}`), options))[0].id);
  }
  return ids;
}

async function memoryOfQueue(count) {
  const box = new Sandbox();
  const ids = await backlog(box, count);
  await sleep(1000);
  const rows = await listProcesses(`HARNESS_SUBAGENT_HOME=${box.state}`);
  const megabytes = (field) =>
    rows.filter(({ marked }) => marked)
      .map(({ pid }) =>
        RegExp(`^${field}: +(\\d+)`, "m").exec(read(`/proc/${pid}/smaps_rollup`))[1]
      )
      .reduce((sum, kilobytes) => sum + kilobytes / 1024, 0).toFixed(0);
  console.log(
    `${count} queued runs, with the one that runs and its stub: ${megabytes("Rss")} MB resident, ` +
      `${megabytes("Pss")} MB with shared pages counted once`,
  );
  await cancelRuns(hostOf(box), ids);
  await box.dispose();
}

async function gapBetweenRuns(finished) {
  const box = new Sandbox();
  box.stub("claude");
  const record = box.record((await box.task("claude")).id);
  for (let number = 0; number < finished; number++) {
    const id = `20200101-000000-${String(number).padStart(6, "0")}`;
    const copy = { ...record, plan: { ...record.plan, id }, result: { ...record.result, id } };
    fs.writeFileSync(join(box.folder("state", "records", id), "record.json"), JSON.stringify(copy));
  }
  const ids = await backlog(box, 11);
  box.signal("go");
  await eventually(() => box.record(ids.at(-1)).phase.is === "ended", 300_000);
  const records = ids.map((id) => box.record(id));
  assert.ok(records.every(({ result }) => result.exit_code === 0));
  const gaps = records.slice(1).map(({ history }, index) =>
    history.find(({ is }) => is === "prepared").at - Date.parse(records[index].result.ended_at)
  );
  console.log(
    `${finished} finished runs: ${median(gaps)} ms from one run's end until the next is prepared`,
  );
  await box.dispose();
}

await memoryOfQueue(100);
for (const finished of [0, 10_000]) await gapBetweenRuns(finished);
