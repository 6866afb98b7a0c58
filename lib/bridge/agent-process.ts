/** An agent's process, as the stream of messages that the SDK connects to. */
import { Buffer } from "node:buffer";
import { type AnyMessage, DEFAULT_MAX_MESSAGE_BYTES, type Stream } from "./sdk.ts";
import * as z from "zod/mini";
import { messageOf, orUndefined } from "../errors.ts";
import { messageText } from "../registry/rpc.ts";
import { atMost } from "../system/clock.ts";
import { type Command, launch, type Launched } from "../system/launch.ts";
import { oneLine, outerLines } from "../text/display.ts";
import { SECOND } from "../text/duration.ts";
import { Excerpt } from "../text/excerpt.ts";
import { type Line, LineSplitter, OVERLONG } from "../text/lines.ts";
import { redact, secretsIn } from "../text/secrets.ts";

/** The only request that we answer. */
export const PERMISSION_REQUEST = "session/request_permission";

const EXIT_MS = 3 * SECOND;
const STRAY_LINES = 20;
const STDERR_LIMIT = 64 * 1024;

const messageSchema = z.object({ jsonrpc: z.literal("2.0") });
const requestSchema = z.object({ id: z.union([z.string(), z.number()]), method: z.string() });
const updateSchema = z.object({
  method: z.literal("session/update"),
  params: z.object({ sessionId: z.string(), update: z.looseObject({ sessionUpdate: z.string() }) }),
});
export type SessionUpdate = z.infer<typeof updateSchema>["params"];

export interface Listener {
  /** These bypass the SDK, which drops kinds that it does not know and could reorder them. */
  update(update: SessionUpdate): void;
  /** The SDK refuses it. */
  unknownRequest(method: string): void;
  stray(text: string): void;
  stderr(chunk: Buffer): void;
}

export class AgentProcess {
  readonly stream: Stream;
  /** Set if the agent ends before we end it. */
  death: string | undefined;
  readonly #launched: Launched;
  readonly #secrets: string[];
  readonly #stderr = new Excerpt(STDERR_LIMIT);
  #strays = 0;
  #messages: ReadableStreamDefaultController<AnyMessage> | undefined;

  constructor(command: Command, private readonly listener: Listener) {
    this.#secrets = secretsIn(command.env);
    const lines = new LineSplitter(DEFAULT_MAX_MESSAGE_BYTES);
    this.stream = {
      readable: new ReadableStream({ start: (controller) => void (this.#messages = controller) }),
      writable: new WritableStream({
        write: (message) => void this.#launched.child.stdin?.write(`${JSON.stringify(message)}\n`),
      }),
    };
    this.#launched = launch({ ...command, input: "", keepsInput: true }, {
      stdout: (chunk) => lines.push(chunk).forEach((line) => this.#take(line)),
      stderr: (chunk) => {
        this.#stderr.append(chunk);
        listener.stderr(chunk);
      },
    });
    this.#launched.exited
      .then(
        (code) => `exited with code ${code}`,
        (error) => `could not start (${messageOf(error)})`,
      )
      .then(async (how) => {
        await this.#launched.drain();
        lines.finish().forEach((line) => this.#take(line));
        this.death = `${how}\n${this.complaint}`.trim();
        orUndefined(() => this.#messages?.close());
      });
  }

  /** Both ends of its stderr so far. */
  get complaint(): string {
    return outerLines(redact(`${this.#stderr}`, this.#secrets), 3);
  }

  #take(line: Line): void {
    if (line === OVERLONG) return this.#stray("a line over 32 MB");
    const text = messageText(line);
    if (!text.startsWith("{")) return this.#stray(text);
    const message = orUndefined(() => JSON.parse(text));
    const update = updateSchema.safeParse(message).data;
    if (update) this.listener.update(update.params);
    else if (messageSchema.safeParse(message).success) {
      const method = requestSchema.safeParse(message).data?.method ?? PERMISSION_REQUEST;
      if (method !== PERMISSION_REQUEST) this.listener.unknownRequest(oneLine(method));
      // The SDK closes the stream when it is done.
      orUndefined(() => this.#messages?.enqueue(message));
    } else this.#stray(line);
  }

  /** Only the first few, so that a flood costs little. */
  #stray(line: string): void {
    if (line.trim() === "" || this.#strays++ >= STRAY_LINES) return;
    this.listener.stray(oneLine(redact(line, this.#secrets)));
  }

  /**
   * An agent exits when its input ends. A program that never spoke ACP gets no such end: it could
   * take what we wrote for a prompt. The run ends whatever is left after this.
   */
  async end(speaksAcp: boolean): Promise<void> {
    const { child, exited, drain } = this.#launched;
    const gone = exited.catch(() => 0);
    if (speaksAcp) child.stdin?.end();
    if (!speaksAcp || await atMost(EXIT_MS, gone) === null) child.kill();
    if (await atMost(EXIT_MS, gone) === null) child.kill("SIGKILL");
    await drain();
  }
}
