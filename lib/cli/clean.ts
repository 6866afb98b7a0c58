import { EXIT } from "../errors.ts";
import * as operation from "../operations/clean.ts";
import { duration } from "../request/option.ts";
import { statePath } from "../store/home.ts";
import { suggestedCommand } from "../system/self.ts";
import { oneLine, someOf } from "../text/display.ts";
import { DAY } from "../text/duration.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const clean = defineCommand({
  name: "clean",
  about: "Deletes finished runs from the state directory. It keeps every directory that was\n" +
    "named with --run, and every run that holds the only copy of some work, until discard.",
  examples: ["clean", "clean --older-than 7d"],
  options: { "older-than": duration("only runs that ended this long ago (default 30d)") },
  needs: ["run", "workspace"],
  async run({ "older-than": olderThan = 30 * DAY }) {
    const host = processHost();
    const { removed, kept: held, failed, damaged, later } = await operation.clean(host, olderThan);
    const kept = (why: () => string, ids: string[]): void => {
      if (ids.length > 0) print(`kept, ${why()}: ${someOf(ids, 10)}`);
    };
    print(`removed ${removed} run${removed === 1 ? "" : "s"}`);
    kept(() => "with changes that were not applied", held.unapplied);
    kept(() => "with ignored files or commits that apply does not bring", held.leftBehind);
    kept(() => "with the only copy of changes that the child threw away", held.thrownAway);
    for (const { id, reason } of failed) print(`kept ${id}: ${oneLine(reason, 1000)}`);
    if ([...Object.values(held), failed].some(({ length }) => length > 0)) {
      print(`to give such work up: ${suggestedCommand("discard", "RUN")}`);
    }
    kept(() => `with a damaged record in ${statePath(host, "records")}`, damaged);
    kept(() => "since a later release stored them", later);
    return EXIT.ok;
  },
});
