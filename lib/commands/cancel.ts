import { isUnfinished } from "../capture/result.ts";
import { CommandError, EXIT } from "../errors.ts";
import { print } from "../output/print.ts";
import { summarise } from "../output/summary.ts";
import { keepOnly } from "../permissions.ts";
import { settleIfLost } from "../spawn/settle.ts";
import { findRecord } from "../store/lookup.ts";
import { checkWritable, requestCancel } from "../store/records.ts";
import { sleep } from "../system/clock.ts";
import { ProcessTree } from "../system/process-tree.ts";
import { SECOND } from "../text/duration.ts";
import { defineCommand } from "./command.ts";

const PATIENCE_MS = 30 * SECOND;
const POLL_MS = 100;

export const cancel = defineCommand({
  name: "cancel",
  about: "Stops a run and every process that it started. Its session can be resumed.",
  examples: ["cancel RUN"],
  operands: "RUN",
  options: {},
  async run(_options, [run = ""]) {
    keepOnly("spawn", "workspace");
    let record = findRecord(run);
    const { id } = record.plan;
    if (!isUnfinished(record.result)) {
      await new ProcessTree(record.tree).end();
      print(`run ${id} had already ended: ${record.result.outcome}`);
      return EXIT.ok;
    }
    checkWritable(id);
    requestCancel(id);
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      record = await settleIfLost(record);
      if (isUnfinished(record.result)) continue;
      print(summarise(record.result));
      return EXIT.ok;
    }
    await new ProcessTree(record.tree).end();
    throw new CommandError(
      `the run's processes were ended, but its supervisor (pid ${record.supervisor.pid}) has not ` +
        "answered: if it is suspended, let it continue",
    );
  },
});
