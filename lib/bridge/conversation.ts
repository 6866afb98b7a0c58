/** Our side of one turn: opening the session, prompting, and answering the agent's requests. */
import type { Buffer } from "node:buffer";
import { NOTICE, type Report, type Turn } from "../registry/acp-bridge.ts";
import { ACP_NEEDS_LOGIN } from "../registry/rpc.ts";
import { atMost, sleep } from "../system/clock.ts";
import { formatDuration, MINUTE, SECOND } from "../text/duration.ts";
import { PRODUCT, VERSION } from "../version.ts";
import type { SessionUpdate } from "./agent-process.ts";
import { type Session, setChoices } from "./choices.ts";
import { failing, Failure, Silence } from "./failure.ts";
import {
  type AgentCapabilities,
  type ClientContext,
  type LoadSessionRequest,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "./sdk.ts";
import { StreamedReply, textIn } from "./streamed-reply.ts";

/** `npx` may have to download the agent first. */
const START_MS = 2 * MINUTE;
/** A banner may come before the protocol, but not long before. */
const AFTER_BANNER_MS = 15 * SECOND;
const CANCEL_MS = SECOND;
/** An agent that has sent nothing for this long has no more to add to its reply. */
const PAUSE_MS = 300;
const AFTER_REPLY_MS = 5 * SECOND;
const REPLAY_MS = 30 * SECOND;
const REFUSAL_LIMIT = 5;
const AFTER_REFUSAL =
  "That request was refused, and nobody is there to allow it. Run no command: " +
  "go on with the tools that need no approval, such as reading files, and then give your report.";

export interface Output {
  event(event: object): void;
  stderr(chunk: Buffer): void;
}

export class Conversation {
  isGreeted = false;
  /** Set while the prompt is out. Updates at any other time are history or noise. */
  #promptedSession: string | undefined;
  /** How many pieces of text and tool calls have come, history included. */
  #heard = 0;
  /** The model has said nothing since a request was refused. */
  #endsOnRefusal = false;
  #reply = new StreamedReply();
  #canLoad = false;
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
    try {
      let result = await this.#prompt(agent, sessionId, this.turn.prompt, aborted);
      // Some agents take a refusal for the user's wish to stop, and end their turn.
      for (
        let count = 0;
        this.#endsOnRefusal && count < REFUSAL_LIMIT && !signal.aborted;
        count++
      ) {
        this.#report({ type: "bridge.continued", result });
        result = await this.#prompt(agent, sessionId, AFTER_REFUSAL, aborted);
      }
      if (this.#reply.hasPaused && this.#canLoad) {
        await this.#compareWithRecord(agent, sessionId, aborted);
      }
      this.#report({ type: "bridge.result", result });
    } finally {
      this.#promptedSession = undefined;
    }
  }

  async #prompt(
    agent: ClientContext,
    sessionId: string,
    text: string,
    aborted: Promise<null>,
  ): Promise<unknown> {
    this.#endsOnRefusal = false;
    this.#reply = new StreamedReply();
    const reply = agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })
      .then((result) => ({ result }));
    const ended = await Promise.race([reply, aborted]) ??
      await atMost(CANCEL_MS, agent.notify("session/cancel", { sessionId }).then(() => reply));
    if (!ended) throw new Failure("cancelled");
    // The end of an answer may come after the reply, and can change what it says.
    await atMost(AFTER_REPLY_MS, Promise.race([this.#pause(), aborted]));
    return ended.result;
  }

  /** Loading a session replays it as the agent has kept it, without the attempts that it gave up. */
  async #compareWithRecord(
    agent: ClientContext,
    sessionId: string,
    aborted: Promise<null>,
  ): Promise<void> {
    const streamed = this.#reply;
    this.#reply = new StreamedReply();
    this.#promptedSession = undefined;
    const replay = agent.request("session/load", { sessionId, cwd: this.turn.cwd, mcpServers: [] })
      .then(() => this.#pause()).then(() => true, () => false);
    const isWhole = await atMost(REPLAY_MS, Promise.race([replay, aborted]));
    if (!isWhole || !streamed.beginsBefore(this.#reply)) return;
    this.#report({ type: "bridge.retracted", answer: this.#reply.text });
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
    this.#canLoad = Boolean(can.loadSession);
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

  hearUpdate({ sessionId, update }: SessionUpdate): void {
    const { sessionUpdate: type, ...fields } = update;
    this.#reply.add(update);
    if (/_chunk$|^tool_call/.test(type)) this.#heard++;
    const said = textIn(update);
    if (said.trim() !== "" && !NOTICE.test(said)) this.#endsOnRefusal = false;
    if (sessionId === this.#promptedSession) this.output.event({ ...fields, type });
  }

  hearUnknownRequest(method: string): void {
    this.#report({ type: "bridge.unknown", method });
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
    this.#endsOnRefusal = allowing === undefined;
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
