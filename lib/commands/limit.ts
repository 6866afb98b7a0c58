import { resumeTime } from "../capture/limit/failure.ts";
import { readPastedText } from "../capture/limit/pasted-text.ts";
import { Refusal } from "../errors.ts";
import { parsed } from "../request/option.ts";
import { readUpTo } from "../system/files.ts";
import { decode } from "../text/decode.ts";
import { isoInstant, SECOND } from "../text/duration.ts";
import { defineCommand, JSON_OPTION } from "./command.ts";

const INPUT_LIMIT = 64 * 1024 * 1024;

function parseInstant(text: string): number | undefined {
  return /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(text) && Date.parse(text) || undefined;
}

export const command = defineCommand({
  name: "limit",
  purpose: "show how an error text is read",
  about: "Reads a CLI's error text from stdin, and prints `wait SECONDS` or `stop`.",
  examples: ["limit < RUN/stderr.log", "limit --now 2026-12-31T09:00:00Z --json < error.txt"],
  options: {
    now: parsed(
      "ISO",
      "read it as at this time",
      parseInstant,
      "a time such as 2026-12-31T09:00:00Z",
    ),
    json: JSON_OPTION,
  },
  needs: [],
  async run({ now = Date.now() }, { stdin }) {
    const input = stdin?.();
    if (!input || input.isTTY) throw new Refusal("limit reads stdin: pipe the error text in");
    const bytes = await readUpTo(input, INPUT_LIMIT);
    if (!bytes) throw new Refusal("the text is over 64 MB: pass only its end");
    const failure = readPastedText(decode(bytes), { now });
    const resumeAt = failure && resumeTime(failure, now);
    const seconds = resumeAt === undefined ? null : Math.ceil((resumeAt - now) / SECOND);
    const resetAt = failure?.reset ? isoInstant(failure.reset.at) : null;
    return {
      lines: [seconds === null ? "stop" : `wait ${seconds}`],
      json: { kind: failure?.kind ?? "other", reset_at: resetAt, wait_seconds: seconds },
    };
  },
});
