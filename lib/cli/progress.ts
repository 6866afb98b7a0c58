/** While runs go on: a live line on a terminal, and next to nothing in a pipe. */
import process from "node:process";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { fitted } from "../text/width.ts";
import { printProgress } from "./print.ts";
import { liveLine, localTime } from "../reply/facts.ts";

const CLEAR_LINE = "\r\x1b[2K";

/** Shows what the operation reports, and wipes the line when it is over. */
export async function withProgress<T>(
  operation: (onProgress: (results: RunResult[]) => void) => Promise<T>,
): Promise<T> {
  const announced = new Set<string>();
  let shown = "";
  const draw = (line: string): void => {
    if (line !== shown) process.stderr.write(CLEAR_LINE + line);
    shown = line;
  };
  const onProgress = (results: RunResult[]): void => {
    const live = results.filter(isUnfinished);
    for (const { id, backend, resume_at: resumeAt } of live) {
      if (resumeAt === null || announced.has(id)) continue;
      announced.add(id);
      draw("");
      printProgress(`${backend} hit a usage limit; waiting to resume at ${localTime(resumeAt)}`);
    }
    const { stderr } = process;
    if (!stderr.isTTY || process.env.TERM === "dumb") return;
    if (stderr.listenerCount("error") === 0) stderr.on("error", () => {});
    // A line that wraps cannot be redrawn.
    draw(fitted(liveLine(results), (stderr.columns || 80) - 1));
  };
  try {
    return await operation(onProgress);
  } finally {
    draw("");
  }
}
