import type { RunResult } from "../capture/result.ts";
import { FILE, type RunFile } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { joinTexts, say, suggest } from "../message.ts";
import { readRunFile } from "../operations/run-file.ts";
import { listRuns, status } from "../operations/status.ts";
import type { Reply } from "../reply/reply.ts";
import { listOf, skippedRecords } from "../reply/run-list.ts";
import { duration, flag, oneOf } from "../request/option.ts";
import { defineCommand, JSON_OPTION, RUN } from "./command.ts";
import { describeRuns } from "./showing.ts";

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
  async run({ run, file, all, since }, context) {
    if (run !== undefined) {
      if (since !== undefined) throw new Refusal(say`--since lists runs: leave it out, or the id`);
      const result = await status(context.host, run);
      if (file) return showFile(result, file);
      return { lines: describeRuns([result], context), json: result, project: result.project };
    }
    if (file) throw new Refusal(say`--file belongs to one run: add --run`);
    const wanted = { all, since };
    const { results, hasMore, ...unread } = await listRuns(context.host, wanted);
    skippedRecords(unread).forEach(context.note);
    const none = hasMore && !all
      ? say`no runs in this project; --all lists the others`
      : "no runs yet";
    return { lines: [results.length > 0 ? listOf(results, all) : none], json: results };
  },
});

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
