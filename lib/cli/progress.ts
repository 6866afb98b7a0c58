/** While a command waits: a live line for each run on a terminal, and next to nothing in a pipe. */
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { localTime } from "../reply/facts.ts";
import { liveLines } from "../reply/live-lines.ts";
import type { Host } from "../system/host.ts";
import type { Output } from "./terminal.ts";

const UP = "\x1b[A";
const CLEAR_TO_THE_END = "\r\x1b[J";

export class Progress {
  readonly #announced = new Set<string>();
  #shown: string[] = [];

  constructor(private readonly output: Output, private readonly host: () => Host) {}

  readonly show = (results: RunResult[]): void => {
    const live = results.filter(isUnfinished);
    for (const { id, backend, resume_at: resumeAt } of live) {
      if (resumeAt === null || this.#announced.has(id)) continue;
      this.#announced.add(id);
      this.clear();
      this.output.print(
        `${backend} hit a usage limit; waiting to resume at ${localTime(resumeAt)}`,
      );
    }
    const screen = this.output.screen();
    if (!screen || this.host().env.TERM === "dumb") return;
    // A line that wraps, or scrolls off the screen, cannot be redrawn.
    this.#draw(liveLines(live, { columns: screen.columns - 1, rows: screen.rows - 1 }));
  };

  clear(): void {
    this.#draw([]);
  }

  #draw(lines: string[]): void {
    const text = lines.join("\n");
    if (text === this.#shown.join("\n")) return;
    this.output.write(UP.repeat(Math.max(this.#shown.length - 1, 0)) + CLEAR_TO_THE_END + text);
    this.#shown = lines;
  }
}
