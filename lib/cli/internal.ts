/** The commands that we start ourselves: the two steps to a background run, and the clean-up. */
import process from "node:process";
import { EXIT } from "../errors.ts";
import * as operation from "../operations/reap.ts";
import { startDetached, superviseDetached } from "../run/background.ts";
import { type Line, LineSplitter } from "../text/lines.ts";
import { type Command, defineCommand } from "./command.ts";
import { ignoreHangUps, interruptions, processHost } from "./process.ts";

function internal(name: string, run: (id: string, term: number) => Promise<void> | void): Command {
  return defineCommand({
    name,
    about: "For the program's own use.",
    examples: [],
    operands: "[RUN TERM...]",
    options: {},
    needs: ["run"],
    async run(_options, [id = "", term = "0"]) {
      await run(id, Number(term));
      return EXIT.ok;
    },
  });
}

export const detach = internal("internal-detach", (id, term) => {
  startDetached(processHost(), "internal-supervise", id, term);
});

export const superviseInBackground = internal("internal-supervise", (id, term) => {
  ignoreHangUps();
  return superviseDetached(processHost(), id, term, interruptions());
});

export const reap = internal("internal-reap", async () => {
  const lines = new LineSplitter(Infinity);
  let last: Line = "";
  // A line that the kill cut short is never completed, so the one before it stands.
  for await (const chunk of process.stdin) last = lines.push(chunk).at(-1) ?? last;
  await operation.reap(processHost(), String(last));
});
