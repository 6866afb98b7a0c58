/** One turn of an agent that speaks the Agent Client Protocol, told as a stream of events. */
import type { Buffer } from "node:buffer";
import {
  type AgentCapabilities,
  client,
  type ClientContext,
  type LoadSessionRequest,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "./sdk.ts";
import type { Job, Report, Turn } from "../registry/acp-bridge.ts";
import { ACP_NEEDS_LOGIN } from "../registry/rpc.ts";
import { atMost, sleep } from "../system/clock.ts";
import type { Environment } from "../system/platform.ts";
import { formatDuration, MINUTE, SECOND } from "../text/duration.ts";
import { PRODUCT, VERSION } from "../version.ts";
import { AgentProcess, type SessionUpdate } from "./agent-process.ts";
import { type Session, setChoices } from "./choices.ts";
import { failing, Failure, failureOf, Silence } from "./failure.ts";

/** `npx` may have to download the agent first. */
const START_MS = 2 * MINUTE;
/** A banner may come before the protocol, but not long before. */
const AFTER_BANNER_MS = 15 * SECOND;
const CANCEL_MS = SECOND;
/** An agent that has sent nothing for this long has no more to add to its reply. */
const PAUSE_MS = 300;
const AFTER_REPLY_MS = 5 * SECOND;

export interface Output {
  event(event: object): void;
  stderr(chunk: Buffer): void;
}

/** Says whether the agent replied to the prompt. The signal cancels the turn. */
export async function bridge(
  { program, args, turn }: Job,
  env: Environment,
  output: Output,
  signal: AbortSignal,
): Promise<boolean> {
  const talk = new Conversation(turn, output);
  const agent = new AgentProcess({ program, args, env }, {
    update: (update) => talk.hearUpdate(update),
    stray: (text) => talk.hearStray(text),
    stderr: output.stderr,
  });
  const connection = client({ name: PRODUCT })
    .onRequest("session/request_permission", ({ params }) => talk.answer(params, signal))
    .connect(agent.stream);
  try {
    await talk.hold(connection.agent, signal);
    return true;
  } catch (error) {
    const { message, code } = failureOf(error);
    const hasDied = agent.death !== undefined && code === undefined;
    const cause = error instanceof Silence ? `${message}\n${agent.complaint}`.trim() : message;
    talk.fail(hasDied ? `the agent ${agent.death}` : cause, code);
    return false;
  } finally {
    connection.close();
    await agent.end(talk.isGreeted);
  }
}

class Conversation {
  isGreeted = false;
  /** Set while the prompt is out. Updates at any other time are history or noise. */
  #promptedSession: string | undefined;
  /** How many pieces of text and tool calls have come, history included. */
  #heard = 0;
  #strays: string[] = [];
  #onBanner = (): void => {};

  constructor(private readonly turn: Turn, private readonly output: Output) {}

  async hold(agent: ClientContext, signal: AbortSignal): Promise<void> {
    const aborted = new Promise<null>((resolve) => {
      if (signal.aborted) resolve(null);
      signal.addEventListener("abort", () => resolve(null));
    });
    const opened = await this.#inTime(Promise.race([this.#open(agent), aborted]));
    if (!opened) throw new Failure("cancelled before the prompt");

    const sessionId = this.#promptedSession = opened.id;
    this.#report(opened);
    const prompt = [{ type: "text" as const, text: this.turn.prompt }];
    const reply = agent.request("session/prompt", { sessionId, prompt })
      .then((result) => ({ result }));
    try {
      const ended = await Promise.race([reply, aborted]) ??
        await atMost(CANCEL_MS, agent.notify("session/cancel", { sessionId }).then(() => reply));
      if (!ended) throw new Failure("cancelled");
      // The end of an answer may come after the reply, and can change what it says.
      await atMost(AFTER_REPLY_MS, Promise.race([this.#pause(), aborted]));
      this.#report({ type: "bridge.result", result: ended.result });
    } finally {
      this.#promptedSession = undefined;
    }
  }

  async #pause(): Promise<void> {
    for (let heard = -1; heard !== this.#heard; await sleep(PAUSE_MS)) heard = this.#heard;
  }

  async #inTime<T>(opening: Promise<T>): Promise<T> {
    const over = new AbortController();
    const banner = new Promise<void>((resolve) => this.#onBanner = resolve);
    const unspoken = banner.then(() => sleep(AFTER_BANNER_MS, over.signal))
      .then(() =>
        this.isGreeted ? opening : Promise.reject(new Silence("the agent gave no reply"))
      );
    const done = Promise.race([opening, unspoken]).then((value) => ({ value }));
    const opened = await atMost(START_MS, done).finally(() => over.abort());
    if (opened) return opened.value;
    throw new Silence(`the agent opened no session in ${formatDuration(START_MS)}`);
  }

  async #open(agent: ClientContext): Promise<Extract<Report, { type: "bridge.session" }>> {
    const { protocolVersion, agentCapabilities: can = {} } = await agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: PRODUCT, version: VERSION },
    });
    this.isGreeted = true;
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Failure(
        `the agent speaks ACP ${protocolVersion}, and ${PROTOCOL_VERSION} is needed`,
      );
    }
    const { cwd, sessionId } = this.turn;
    const isResumed = sessionId !== null;
    const session = isResumed
      ? await failing("the agent cannot resume the session", this.#reopen(agent, can, sessionId))
      : await agent.request("session/new", { cwd, mcpServers: [] });
    if (typeof session?.sessionId !== "string") throw new Failure("the agent named no session");
    await setChoices(agent, session, this.turn);
    return {
      type: "bridge.session",
      id: session.sessionId,
      isResumed,
      canResume: Boolean(can.sessionCapabilities?.resume || can.loadSession),
      looksNew: isResumed && !can.sessionCapabilities?.resume && this.#heard === 0,
    };
  }

  async #reopen(agent: ClientContext, can: AgentCapabilities, sessionId: string): Promise<Session> {
    const request: LoadSessionRequest = { sessionId, cwd: this.turn.cwd, mcpServers: [] };
    const resumes = can.sessionCapabilities?.resume;
    if (!resumes && !can.loadSession) {
      throw new Failure("the agent no longer offers to resume a session");
    }
    const reopened = resumes
      ? await agent.request("session/resume", request)
      : await agent.request("session/load", request);
    // An agent may go on replaying after its reply, and an old verdict must not pass for new.
    await this.#pause();
    return { ...reopened, sessionId };
  }

  hearUpdate({ sessionId, update: { sessionUpdate: type, ...fields } }: SessionUpdate): void {
    if (/_chunk$|^tool_call/.test(type)) this.#heard++;
    if (sessionId === this.#promptedSession) this.output.event({ ...fields, type });
  }

  hearStray(text: string): void {
    this.#onBanner();
    this.#strays.push(text);
    this.#report({ type: "bridge.stray", text });
  }

  /** Never "always", which the agent would save in the user's settings. */
  answer(
    { options, toolCall }: RequestPermissionRequest,
    signal: AbortSignal,
  ): RequestPermissionResponse {
    if (signal.aborted) return { outcome: { outcome: "cancelled" } };
    const once = (wanted: string): string | undefined =>
      options.find(({ kind }) => kind === wanted)?.optionId;
    const allowing = this.turn.readOnly ? undefined : once("allow_once");
    if (allowing === undefined) this.#report({ type: "bridge.denied", toolCall });
    // Some agents name the command only here.
    else this.output.event({ ...toolCall, type: "tool_call_update" });
    const optionId = allowing ?? once("reject_once");
    return {
      outcome: optionId === undefined
        ? { outcome: "cancelled" }
        : { outcome: "selected", optionId },
    };
  }

  fail(cause: string, code: number | undefined): void {
    const printed = this.#strays.slice(0, 3).map((line) => `it printed: ${line}`);
    const advice = "check that its command in the settings starts it in ACP mode";
    const lines = this.isGreeted || code === ACP_NEEDS_LOGIN
      ? [cause]
      : [cause, ...printed, advice];
    this.#report({ type: "bridge.failure", text: lines.join("\n"), code });
  }

  #report(report: Report): void {
    this.output.event(report);
  }
}
