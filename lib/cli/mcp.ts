import process from "node:process";
import { defineCommand } from "../commands/command.ts";
import { EXIT } from "../errors.ts";
import { serve } from "../mcp/server.ts";
import { oneLine } from "../text/display.ts";
import { PRODUCT } from "../version.ts";

export const command = defineCommand({
  name: "mcp",
  purpose: "serve the commands as MCP tools",
  about: "Serves the commands as MCP tools on stdin and stdout, until stdin closes.",
  examples: ["mcp"],
  needs: ["run", "workspace"],
  async run(_values, { host, note, ignoreHangUps, interruptible }) {
    const { stdin: input, stdout: output } = process;
    if (input.isTTY) note("waiting for an MCP client on stdin; see mcp --help");
    const onError = ({ message }: Error): void => note(`${PRODUCT}: ${oneLine(message)}`);
    // No signal may end the process in the middle of an apply.
    ignoreHangUps();
    await serve(host, { input, output, signal: interruptible().signal, onError });
    // After a signal, stdin is still open and would keep us alive.
    return process.exit(EXIT.ok);
  },
});
