import { say, suggest } from "../message.ts";
import { clean } from "../operations/clean.ts";
import { refuseInsideARun } from "../operations/nesting.ts";
import { listed } from "../reply/lines.ts";
import { duration } from "../request/option.ts";
import { statePath } from "../store/home.ts";
import { oneLine } from "../text/display.ts";
import { DAY } from "../text/duration.ts";
import { defineCommand } from "./command.ts";

const MOST_IDS = 10;

export const command = defineCommand({
  name: "clean",
  purpose: "delete old runs",
  about: "Deletes finished runs from the state directory. It keeps every directory that a call " +
    "named, and every run that holds the only copy of some work, until that is discarded.",
  examples: ["clean", "clean --older-than 7d"],
  options: { "older-than": duration("only runs that ended this long ago (default 30d)") },
  needs: ["run", "workspace"],
  async run({ "older-than": olderThan = 30 * DAY }, { host }) {
    refuseInsideARun(host);
    const { removed, kept, failed, damaged, later } = await clean(host, olderThan);
    const keptLine = (why: string, ids: string[]) => listed(`kept, ${why}`, ids, MOST_IDS);
    const [held] = [...Object.values(kept).flat(), ...failed.map(({ id }) => id)];
    return {
      lines: [
        `removed ${removed} run${removed === 1 ? "" : "s"}`,
        keptLine("with changes that were not applied", kept.unapplied),
        keptLine("with ignored files or commits that apply does not bring", kept.leftBehind),
        keptLine("with the only copy of changes of yours that the run removed", kept.thrownAway),
        keptLine("since work that was not applied builds on them", kept.builtOn),
        ...failed.map(({ id, reason }) => `kept ${id}: ${oneLine(reason, 1000)}`),
        held &&
        say`to give such work up, discard its run; to see it first: ${suggest("status", held)}`,
        damaged.length > 0 &&
        keptLine(`with a damaged record in ${statePath(host, "records")}`, damaged),
        keptLine("since a later release stored them", later),
      ],
    };
  },
});
