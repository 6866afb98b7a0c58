/** The commands that we start ourselves: the two steps to a background run, and the clean-up. */
import process from "node:process";
import { FILE } from "../capture/run-directory.ts";
import { EXIT, Refusal } from "../errors.ts";
import { keepOnly } from "../permissions.ts";
import { startDetached } from "../spawn/background.ts";
import { briefFromFile } from "../spawn/brief.ts";
import { Run } from "../spawn/run.ts";
import { LOST, settle } from "../spawn/settle.ts";
import { cancellation, cancelOnSignals, supervise } from "../spawn/supervisor.ts";
import { holdLifeline } from "../store/lifeline.ts";
import { findRecord } from "../store/lookup.ts";
import { recordSchema } from "../store/record.ts";
import { parseJson } from "../text/json.ts";
import { type Line, LineSplitter } from "../text/lines.ts";
import { type Command, defineCommand } from "./command.ts";

function internal(name: string, run: (id: string) => Promise<void> | void): Command {
  return defineCommand({
    name,
    about: "For the program's own use.",
    examples: [],
    operands: "[RUN]",
    options: {},
    async run(_options, [id = ""]) {
      keepOnly("spawn", "workspace");
      await run(id);
      return EXIT.ok;
    },
  });
}

export const detach = internal("internal-detach", (id) => {
  startDetached("internal-supervise", id);
});

export const superviseInBackground = internal("internal-supervise", async (id) => {
  holdLifeline(findRecord(id).plan.id);
  // Read again: until now, another command could take the run for lost and settle it.
  const run = new Run(findRecord(id));
  if (run.record.attempts.length > 0 || run.result.outcome !== "running") {
    throw new Refusal(`run ${id} has already been started`);
  }
  cancelOnSignals([run]);
  const brief = await briefFromFile(run.directory.file(FILE.brief));
  run.record.supervisor.pid = process.pid;
  run.save();
  await supervise(run, brief.text);
});

export const reap = internal("internal-reap", async () => {
  const lines = new LineSplitter(Infinity);
  let last: Line = "";
  // A line that the kill cut short is never completed, so the one before it stands.
  for await (const chunk of process.stdin) last = lines.push(chunk).at(-1) ?? last;
  const record = parseJson(String(last), recordSchema());
  if (!record) return;
  record.supervisor.seenAt = Date.now();
  const killed = cancellation("the command that started the run was killed");
  await settle(record, record.plan.background ? LOST : killed);
});
