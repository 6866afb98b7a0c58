import process from "node:process";
import { EXIT } from "../errors.ts";
import { serve } from "../mcp/server.ts";
import { oneLine } from "../text/display.ts";
import { PRODUCT } from "../version.ts";
import { defineCommand } from "./command.ts";
import { printProgress } from "./print.ts";
import { ignoreHangUps, interruptions, processHost } from "./process.ts";

export const mcp = defineCommand({
  name: "mcp",
  about: "Serves the commands as MCP tools on stdin and stdout, until stdin closes. Register it\n" +
    `with your agent, such as: claude mcp add ${PRODUCT} -- ${PRODUCT} mcp`,
  examples: ["mcp"],
  options: {},
  needs: ["run", "workspace"],
  async run() {
    const { stdin: input, stdout: output } = process;
    if (input.isTTY) printProgress("waiting for an MCP client on stdin; see mcp --help");
    const onError = ({ message }: Error): void => printProgress(`${PRODUCT}: ${oneLine(message)}`);
    // No signal may end the process in the middle of an apply.
    ignoreHangUps();
    await serve(processHost(), { input, output, signal: interruptions(), onError });
    // After a signal, stdin is still open and would keep us alive.
    return process.exit(EXIT.ok);
  },
});
