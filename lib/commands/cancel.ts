import { cancelRuns } from "../operations/cancel.ts";
import { refuseInsideARun } from "../operations/nesting.ts";
import { defineCommand, RUNS } from "./command.ts";
import { describeRuns } from "./showing.ts";

export const command = defineCommand({
  name: "cancel",
  purpose: "stop runs",
  about: "Stops runs and every process that they started. Their sessions can be resumed.",
  examples: ["cancel RUN"],
  operands: { runs: { ...RUNS, singular: "run" } },
  required: ["runs"],
  tool: "acts",
  needs: ["run"],
  async run({ runs }, context) {
    refuseInsideARun(context.host);
    const all = await cancelRuns(context.host, runs);
    const stopped = all.filter(({ hadEnded }) => !hadEnded).map(({ result }) => result);
    return {
      lines: [
        ...all.map(({ result: { id, outcome }, hadEnded }) =>
          hadEnded && `run ${id} had already ended: ${outcome}`
        ),
        ...(stopped.length > 0 ? describeRuns(stopped, context) : []),
      ],
      project: stopped[0]?.project,
    };
  },
});
