/** The commands that we start ourselves: the two steps to a background run, and the clean-up. */
import { type Command, type Context, defineCommand } from "../commands/command.ts";
import * as operation from "../operations/reap.ts";
import { value } from "../request/option.ts";
import { startDetached } from "../run/supervisor/background.ts";
import { superviseDetached } from "../run/supervisor/detached.ts";
import { type Line, LineSplitter } from "../text/lines.ts";

function internal(
  name: string,
  run: (context: Context, id: string, term: number) => Promise<void> | void,
): Command {
  return defineCommand({
    name,
    purpose: "",
    about: "For the program's own use.",
    examples: [],
    operands: { id: value("RUN", "the run's id"), term: value("TERM", "its term of custody") },
    needs: ["run"],
    async run({ id = "", term = "0" }, context) {
      await run(context, id, Number(term));
      return {};
    },
  });
}

export const detach = internal("internal-detach", ({ host }, id, term) => {
  startDetached(host, "internal-supervise", id, term);
});

export const supervise = internal("internal-supervise", (context, id, term) => {
  context.ignoreHangUps();
  return superviseDetached(context.host, id, term, context.interruptible().signal);
});

export const reap = internal("internal-reap", async ({ host, stdin }) => {
  const lines = new LineSplitter(Infinity);
  let last: Line = "";
  // A line that the kill cut short is never completed, so the one before it stands.
  for await (const chunk of stdin?.() ?? []) last = lines.push(chunk).at(-1) ?? last;
  await operation.reap(host, String(last));
});
