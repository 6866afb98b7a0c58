/** The command that a run starts in place of an ACP agent. Only it loads the ACP library. */
import process from "node:process";
import { bridge } from "../bridge/bridge.ts";
import { defineCommand } from "../commands/command.ts";
import { EXIT, Refusal } from "../errors.ts";
import { jobSchema } from "../registry/acp-bridge.ts";
import { parseJson } from "../text/json.ts";
import { LineSplitter } from "../text/lines.ts";

export const command = defineCommand({
  name: "internal-bridge",
  purpose: "",
  about: "For the program's own use.",
  examples: [],
  needs: ["bridge"],
  async run(_values, { interruptible }) {
    const { stdin, stdout, stderr, env } = process;
    const over = new AbortController();
    interruptible().signal.addEventListener("abort", () => over.abort());
    const lines = new LineSplitter(Infinity);
    const line = await new Promise((resolve) => {
      stdin.on("data", (chunk: Uint8Array) => lines.push(chunk).forEach(resolve));
      stdin.on("end", () => resolve(over.abort()));
    });
    for (const each of [stdout, stderr]) each.on("error", () => {});
    const job = parseJson(String(line), jobSchema);
    if (!job) throw new Refusal("the bridge got no job that it can read: resume the run");
    const output = {
      event: (event: object) => void stdout.write(`${JSON.stringify(event)}\n`),
      stderr: (chunk: Uint8Array) => void stderr.write(chunk),
    };
    const hasReplied = await bridge(job, { ...env }, output, over.signal);
    // A read of stdin, which stays open, would keep the process alive.
    await Promise.all([stdout, stderr].map((each) => new Promise((done) => each.write("", done))));
    return process.exit(hasReplied ? EXIT.ok : EXIT.failed);
  },
});
