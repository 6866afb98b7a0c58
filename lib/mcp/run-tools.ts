/** The tools that look at a run, redirect it or stop it. */
import { FILE } from "../capture/run-directory.ts";
import { Refusal } from "../errors.ts";
import { cancel } from "../operations/cancel.ts";
import { logs } from "../operations/logs.ts";
import { readRunFile } from "../operations/run-file.ts";
import { listRuns, status } from "../operations/status.ts";
import { tell } from "../operations/tell.ts";
import { describeTelling } from "../reply/advice.ts";
import { describeCancel, describeListing, formatLogLine, skippedRecords } from "../replies/runs.ts";
import { LOGS_OPTIONS, STATUS_OPTIONS } from "../request/command-options.ts";
import { parsed, value } from "../request/option.ts";
import { PAGE, pageOf } from "./pages.ts";
import { forThisCaller, showRuns } from "./results.ts";
import { defineTool, RUN } from "./tool.ts";
import { toolCall } from "./wording.ts";

const READABLE = [FILE.answer, FILE.verifyLog, FILE.setupLog, FILE.result];

export const statusTool = defineTool({
  name: "status",
  about:
    "Shows one run, or lists this project's ten newest. With file, reads a run's whole report.",
  options: {
    run: RUN,
    ...STATUS_OPTIONS,
    file: parsed(
      "NAME",
      `read this file of the run: ${READABLE.join(", ")}. The first is the report`,
      (name) => READABLE.find((each) => each === name),
      `one of ${READABLE.join(", ")}`,
    ),
    page: PAGE,
  },
  onlyLooks: true,
  async run({ run, all, file, page }, context) {
    const { host, manner } = context;
    if (run === undefined) {
      if (file) throw new Refusal("--file belongs to one run: add --run");
      const listing = await listRuns(host, { all });
      const lines = [describeListing(listing, all, manner), ...skippedRecords(listing)];
      return await pageOf([lines.join("\n")], page);
    }
    const result = await status(host, run);
    if (!file) return await pageOf([showRuns([result], context)], page);
    const text = readRunFile(result, file);
    const resume = `Resume with: ${toolCall("resume", { run: result.id })}`;
    // Of all that the file holds, only this line is ours and names a command.
    const ours = new RegExp(`^Resume with: .* resume ${result.id}$`, "m");
    const isOurs = file === FILE.answer && result.outcome !== "reported";
    return await pageOf([isOurs ? text.replace(ours, resume) : text], page) || `${file} is empty`;
  },
});

export const logsTool = defineTool({
  name: "logs",
  about: "Shows a run's messages and tool calls: the last 40, each on one shortened line.",
  options: { run: RUN, ...LOGS_OPTIONS, page: PAGE },
  required: ["run"],
  onlyLooks: true,
  async run({ run, all, page }, { host }) {
    async function* lines(): AsyncGenerator<string> {
      for await (const line of logs(host, run, { all })) yield `${formatLogLine(line, all)}\n`;
    }
    return await pageOf(lines(), page) || "nothing is logged yet";
  },
});

export const tellTool = defineTool({
  name: "tell",
  about: "Redirects a run that goes on: it stops the turn, and continues with your message.",
  options: { run: RUN, text: value("TEXT", "the message for the child") },
  required: ["run", "text"],
  async run({ run, text }, { host, manner }) {
    const { isDelivered, result } = await tell(host, run, text);
    return describeTelling(isDelivered, result, manner);
  },
});

export const cancelTool = defineTool({
  name: "cancel",
  about: "Stops a run and every process that it started. Its session can be resumed.",
  options: { run: RUN },
  required: ["run"],
  async run({ run }, context) {
    const { result, hadEnded } = await cancel(context.host, run);
    return describeCancel({ result: forThisCaller(result, context), hadEnded }, context.manner);
  },
});
