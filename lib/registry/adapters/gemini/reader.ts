/** gemini's stream, and the debug output that comes beside it. */
import * as z from "zod/mini";
import { once } from "../../../once.ts";
import type { TurnReader } from "../../adapter.ts";
import {
  type ChildEvent,
  count,
  loose,
  modelEvent,
  OpenCalls,
  sessionEvent,
  text,
  tooOld,
  usageEvent,
} from "../../events.ts";
import { cutIn } from "./finish-reason.ts";
import { GeminiSession } from "./session.ts";

export const GEMINI_VERSION = "0.60.0";

const totals = { total_tokens: count, input_tokens: count, cached: count };
const eventSchema = once(() =>
  z.object({
    type: z.string(),
    session_id: text,
    role: text,
    content: text,
    tool_name: text,
    tool_id: text,
    parameters: z.optional(z.unknown()),
    status: text,
    output: text,
    severity: text,
    message: text,
    error: loose(z.object({ type: text, message: text })),
    stats: loose(z.object({ ...totals, models: loose(z.record(z.string(), z.object(totals))) })),
  })
);
type Event = z.infer<ReturnType<typeof eventSchema>>;

const REFUSALS = ["policy_violation", "tool_not_registered", "path_not_in_workspace"];
/** What gemini adds below a command's own output. */
const EXIT_CODE = /\nExit Code: (\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*$/;

const START_UP_CHATTER =
  /^(\[(?!ERROR|WARN)\w+\]|Ignore file|Experiments loaded|Current heap|Hook (registry|system)|Ripgrep|Warning: .*color|[\s}]|$)/;
/** From here on, the debug output quotes the model and its commands. */
const AT_WORK = /^(Session ID: |\[(Routing|MESSAGE_BUS)\])/;
const TROUBLE =
  /^(Error (?!executing tool)|Attempt \d+ failed|An unexpected|FATAL|\[ERROR\]| {2}retryDelayMs: \d)/;

const CLOSED_TO_LOGIN = "Google has closed gemini to this login: set GEMINI_API_KEY and choose " +
  "it with /auth in gemini, or use agy";

export class GeminiReader implements TurnReader {
  readonly #calls = new OpenCalls();
  readonly #session = new GeminiSession();
  #isAtWork = false;
  #hasSucceeded = false;

  event(line: unknown): ChildEvent[] | undefined {
    const event = eventSchema().safeParse(line).data;
    if (!event) return undefined;
    switch (event.type) {
      case "init":
        return sessionEvent(event.session_id);
      case "message":
        if (event.role !== "assistant") return [];
        this.#session.noteStreamed(event.content ?? "");
        return [{ kind: "fragment", text: event.content ?? "" }];
      case "tool_use":
        return [this.#calls.open(event.tool_id, event.tool_name, event.parameters)];
      case "tool_result":
        return toolResult(event, this.#calls.close(event.tool_id));
      case "error": {
        const { severity, message: text = "failed" } = event;
        // A loop ends the turn, and the result still says "success".
        const isFatal = severity === "error" || text.startsWith("Loop detected");
        return [{ kind: isFatal ? "fatal" : "warning", text }];
      }
      case "result":
        this.#hasSucceeded = event.status === "success";
        return result(event);
      default:
        return [];
    }
  }

  stderr(line: string): ChildEvent[] {
    this.#isAtWork ||= AT_WORK.test(line);
    if (/^Attempt \d+ failed/.test(line)) return [{ kind: "notice", text: line }];
    if (this.#isAtWork) return [];
    if (line.includes("IneligibleTierError: ")) {
      return [{ kind: "end", failure: `${CLOSED_TO_LOGIN} (${line.trim()})`, cause: "auth" }];
    }
    if (/^Error resuming session: (Invalid session|No previous)/.test(line)) {
      return [{ kind: "no-session" }];
    }
    return /^Unknown arguments?: /.test(line) ? [tooOld(line, "gemini", GEMINI_VERSION)] : [];
  }

  sessionRecord(record: unknown): ChildEvent[] {
    return this.#session.read(record);
  }

  log(text: string): ChildEvent[] {
    return this.#hasSucceeded ? cutIn(text) : [];
  }

  finish(): ChildEvent[] {
    return this.#hasSucceeded ? this.#session.correction() : [];
  }

  isChatter(line: string): boolean {
    return this.#isAtWork ? !TROUBLE.test(line) : START_UP_CHATTER.test(line);
  }
}

function toolResult({ status, output = "", error }: Event, action: string): ChildEvent[] {
  const isRefused = REFUSALS.includes(error?.type ?? "") ||
    error?.message?.startsWith("Path not in workspace");
  if (isRefused) return [{ kind: "denied", action }];
  const code = action.startsWith("run_shell_command ") && EXIT_CODE.exec(output.slice(-1000))?.[1];
  const exitCode = Number(code) || undefined;
  return status === "error" || exitCode ? [{ kind: "tool-failed", action, exitCode }] : [];
}

function result({ status, error, stats }: Event): ChildEvent[] {
  const { total_tokens = 0, input_tokens: input = 0, cached = 0, models = {} } = stats ?? {};
  // Small models route and summarise beside the one that does the work.
  const [main] = Object.entries(models).filter(([, used]) => used.total_tokens > 0)
    .sort(([, a], [, b]) => b.total_tokens - a.total_tokens);
  // Without an `error`, the event before this one has said what failed.
  const failure = error?.message ?? (status === "success" ? undefined : "the turn failed");
  return [
    ...modelEvent(main?.[0]),
    // `output_tokens` leaves out thinking.
    ...usageEvent("run", { input, cached, output: Math.max(total_tokens - input, 0) }),
    ...(failure && !error
      ? [{ kind: "fatal", text: failure } as const, { kind: "end" } as const]
      : [{ kind: "end", failure } as const]),
  ];
}
