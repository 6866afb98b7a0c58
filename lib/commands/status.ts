import type { RunResult } from "../capture/result.ts";
import { FILE, type RunFile } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { joinTexts, say, suggest } from "../message.ts";
import { readRunFile } from "../operations/run-file.ts";
import { type Listing, type ListOptions, listRuns, status } from "../operations/status.ts";
import { tasksOf } from "../operations/tasks.ts";
import type { Lines } from "../reply/lines.ts";
import type { Reply } from "../reply/reply.ts";
import { listTasks, skippedRecords } from "../reply/task-list.ts";
import { duration, flag, oneOf } from "../request/option.ts";
import { exactDuration } from "../text/duration.ts";
import { recordedBytes } from "../work/index.ts";
import { type Context, defineCommand, JSON_OPTION, RUN } from "./command.ts";
import { describeRuns } from "./showing.ts";

const GIGABYTE = 1024 ** 3;
const READABLE = [FILE.answer, FILE.verifyLog, FILE.setupLog, FILE.result];

export const command = defineCommand({
  name: "status",
  purpose: "list the tasks, or show one run",
  about: "Shows one run, or this project's newest tasks, with those that need you first.",
  examples: ["status --since 12h", "status RUN --json"],
  operands: { run: RUN },
  options: {
    since: duration("list every run of this period, such as 12h"),
    all: flag("list every run of every project"),
    file: {
      ...oneOf(
        "NAME",
        `read a file of the run: ${READABLE.join(", ")}. The first is the report`,
        READABLE,
      ),
      only: "tool",
    },
    json: JSON_OPTION,
  },
  tool: "looks",
  // It notes which endings it has shown.
  needs: ["lookup", "store"],
  async run({ run, file, all, since, json }, context) {
    if (run !== undefined) {
      if (since !== undefined) throw new Refusal(say`--since lists runs: leave it out, or the id`);
      const result = await status(context.host, run);
      if (file) return showFile(result, file);
      const open = result.open_command && `for a person to take over: ${result.open_command}`;
      return {
        lines: describeRuns([result], context, { extra: open }),
        json: result,
        project: result.project,
      };
    }
    if (file) throw new Refusal(say`--file belongs to one run: add --run`);
    const listing = await listRuns(context.host, { all, since });
    skippedRecords(listing).forEach(context.note);
    return {
      lines: json ? [] : describeList(listing, { all, since }, context),
      json: listing.results,
    };
  },
});

function describeList(
  { results, hasMore, cut }: Listing,
  { all, since }: ListOptions,
  { host, columns }: Context,
): Lines {
  const gigabytes = host.home ? recordedBytes(host.home) / GIGABYTE : 0;
  const size = gigabytes > 1 &&
    say`stored work takes ${gigabytes.toFixed(1)} GB; to free what is old: ${suggest("clean")}`;
  if (results.length > 0) {
    return [
      ...listTasks(tasksOf(host, results), { columns, byProject: all }),
      cut > 0 &&
      say`${cut} older run${cut > 1 ? "s are" : " is"} left out; --since or --all lists more`,
      size,
    ];
  }
  if (!hasMore) return ["no runs yet", size];
  return since === undefined
    ? [say`no runs in this project; --all lists the others`, size]
    : [`no runs${all ? "" : " in this project"} in the last ${exactDuration(since)}`, size];
}

function showFile(result: RunResult, file: RunFile): Reply {
  const text = readRunFile(result, file);
  // Of all that the file holds, only this line is ours and names a command.
  const pieces = file === FILE.answer && result.outcome !== "reported"
    ? new RegExp(`^([^]*?\\nResume with: ).* resume ${result.id}.*([^]*)`).exec(text)
    : null;
  const document = pieces
    ? joinTexts([pieces[1], suggest("resume", result.id), pieces[2]], "")
    : text;
  return text === "" ? { lines: [`${file} is empty`] } : { document };
}
