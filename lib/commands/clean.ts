import { EXIT } from "../errors.ts";
import { print } from "../output/print.ts";
import { keepOnly } from "../permissions.ts";
import { cleanRuns } from "../spawn/clean.ts";
import { statePath } from "../store/home.ts";
import { someOf } from "../text/display.ts";
import { DAY } from "../text/duration.ts";
import { defineCommand, duration } from "./command.ts";

export const clean = defineCommand({
  name: "clean",
  about: "Deletes finished runs from the state directory. It keeps every directory that was\n" +
    "named with --run, and every worktree that is in use or holds work that was not applied.",
  examples: ["clean", "clean --older-than 7d"],
  options: { "older-than": duration("only runs that ended this long ago (default 30d)") },
  async run(options) {
    keepOnly("spawn", "workspace");
    const { removed, unapplied, damaged } = await cleanRuns(options["older-than"] ?? 30 * DAY);
    print(`removed ${removed} run${removed === 1 ? "" : "s"}`);
    if (unapplied.length > 0) {
      print(`kept, with changes that were not applied: ${someOf(unapplied, 10)}`);
    }
    if (damaged.length > 0) {
      print(`kept, with a damaged record in ${statePath("records")}: ${someOf(damaged, 10)}`);
    }
    return EXIT.ok;
  },
});
