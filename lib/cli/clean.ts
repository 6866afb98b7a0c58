import { EXIT } from "../errors.ts";
import * as operation from "../operations/clean.ts";
import { duration } from "../request/option.ts";
import { statePath } from "../store/home.ts";
import { someOf } from "../text/display.ts";
import { DAY } from "../text/duration.ts";
import { defineCommand } from "./command.ts";
import { print } from "./print.ts";
import { processHost } from "./process.ts";

export const clean = defineCommand({
  name: "clean",
  about: "Deletes finished runs from the state directory. It keeps every directory that was\n" +
    "named with --run, and every worktree that is in use or holds work that was not applied.",
  examples: ["clean", "clean --older-than 7d"],
  options: { "older-than": duration("only runs that ended this long ago (default 30d)") },
  needs: ["run", "workspace"],
  async run({ "older-than": olderThan = 30 * DAY }) {
    const host = processHost();
    const { removed, unapplied, damaged, later } = await operation.clean(host, olderThan);
    const kept = (why: () => string, ids: string[]): void => {
      if (ids.length > 0) print(`kept, ${why()}: ${someOf(ids, 10)}`);
    };
    print(`removed ${removed} run${removed === 1 ? "" : "s"}`);
    kept(() => "with changes that were not applied", unapplied);
    kept(() => `with a damaged record in ${statePath(host, "records")}`, damaged);
    kept(() => "since a later release stored them", later);
    return EXIT.ok;
  },
});
