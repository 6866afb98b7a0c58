/** One launch of the CLI: it follows the output, and stops the CLI when that is no longer wanted. */
import type { Stop } from "../../capture/judge.ts";
import { FILE, RunDirectory, type RunFile } from "../../capture/run-directory.ts";
import { Transcript } from "../../capture/transcript.ts";
import { adapterOf } from "../../registry/clis.ts";
import { hasMessages } from "../../store/inbox.ts";
import type { Launch } from "../../store/turn-step.ts";
import type { Command } from "../../system/launch.ts";
import { SECOND } from "../../text/duration.ts";
import { overBudget } from "../budget.ts";
import { childCommand, type TurnInput } from "../child/command.ts";
import { toldMessages } from "../messages.ts";
import { publishResult, writeSession } from "../run-files.ts";
import type { Run } from "../run.ts";
import { SessionTail } from "../child/session-tail.ts";
import { withLaunchable } from "../child/through-bridge.ts";
import { usageIn } from "../usage.ts";
import { adoptSession, type FinishedTurn } from "./judge-turn.ts";
import { type Job, runProcess } from "./process.ts";

/** A CLI that is stopped as it names its session may not have saved it yet. */
const SESSION_SETTLES_MS = 2 * SECOND;
/** A request's tokens can show just before the answer that it gave, which must not be cut off. */
const ANSWER_FOLLOWS_MS = 90;

export type Launched = Omit<FinishedTurn, "why">;

/** A launch that is not its turn's first adds to the logs of the one before. */
export async function launchCli(
  run: Run,
  launch: Launch,
  input: TurnInput,
  { isFirst }: { isFirst: boolean },
): Promise<Launched> {
  const directory = new RunDirectory(launch.directory);
  const command = childCommand(run.host, run.plan, { ...input, fallback: launch.fallback });
  if (command.warning) run.warn(command.warning);
  if (command.policy !== undefined) directory.write(FILE.cliPolicy, command.policy);
  const watch = new TurnWatch(run, launch, input.resumedId);
  run.note({ launch });
  watch.announce(command.sessionId);
  await run.checkpoint();

  const { transcript, tail } = watch;
  const open = (name: RunFile): number => isFirst ? directory.open(name) : directory.reopen(name);
  const job = (command: Command): Job => ({
    command,
    killsAtOnce: adapterOf(run.plan).killsAtOnce,
    stdout: {
      descriptor: open(FILE.events),
      read(chunk) {
        transcript.readStdout(chunk);
        watch.noteSession();
      },
    },
    stderr: {
      descriptor: open(FILE.stderr),
      sift: (chunk) => transcript.readStderr(chunk),
      read: () => watch.noteSession(),
    },
    look: () => watch.look(),
    onExit(exitCode) {
      run.note({ launch: { ...run.record.launch ?? launch, exitCode } });
      run.checkpointSoon();
    },
  });
  const finish = await withLaunchable(run, command, (each) => runProcess(run, job(each)));
  const wasCut = finish.code === null && !finish.stop && !transcript.sessionFault;
  const stop = finish.stop ?? (wasCut && !transcript.end ? watch.budgetStop : undefined);
  return {
    launch,
    transcript,
    tail,
    ...finish,
    stop,
    wasInterrupted: wasCut && !stop && watch.isTold,
  };
}

class TurnWatch {
  readonly transcript: Transcript;
  readonly tail: SessionTail;
  /** A message waits, and the session can take a stop. */
  isTold = false;
  budgetStop: Stop | undefined;
  #namedAt = Infinity;
  #overBudgetAt = Infinity;
  /** Not every tool call shows in every stream, but a further request does. */
  #requestsOverBudget = 0;

  constructor(
    private readonly run: Run,
    private readonly launch: Launch,
    resumedId: string | null,
  ) {
    this.transcript = new Transcript(adapterOf(run.plan), resumedId);
    this.tail = new SessionTail(run, launch, this.transcript);
  }

  announce(sessionId: string | null): void {
    const { run, launch } = this;
    adoptSession(run, sessionId);
    publishResult(run);
    if (sessionId !== null) writeSession(new RunDirectory(launch.directory), run.record);
  }

  noteSession(): void {
    const { sessionId, hasSession } = this.transcript;
    if (hasSession) this.#namedAt = Math.min(this.#namedAt, performance.now());
    if (sessionId === undefined || sessionId === this.run.record.sessionId) return;
    this.announce(sessionId);
    this.run.checkpointSoon();
  }

  look(): ReturnType<Job["look"]> {
    const { run, transcript } = this;
    this.tail.poll();
    if (transcript.hasSession) this.#namedAt = Math.min(this.#namedAt, performance.now());
    this.#noteUsage();
    const isSettled = performance.now() - this.#namedAt >= SESSION_SETTLES_MS;
    this.isTold ||= !transcript.isOver && isSettled &&
      hasMessages(run.host, run.plan.id, toldMessages(run.record));
    // A CLI that is writing its answer makes no further request.
    const goesOn = transcript.isUsingTools || this.#requestsOverBudget > 1;
    if (goesOn && performance.now() - this.#overBudgetAt >= ANSWER_FOLLOWS_MS) {
      this.budgetStop ??= overBudget(run.record);
    }
    return {
      progress: transcript.progress,
      action: transcript.lastAction,
      lingering: transcript.isOver,
      patienceMs: transcript.patienceMs,
      unwanted: this.isTold || this.budgetStop !== undefined || transcript.mustStop ||
        transcript.sessionFault !== undefined ||
        (transcript.modeRefused !== undefined && !this.launch.fallback),
    };
  }

  #noteUsage(): void {
    const { run } = this;
    const [usage, launch] = [usageIn(this.transcript), run.record.launch];
    if (!launch || JSON.stringify(usage) === JSON.stringify(launch.usage)) return;
    run.note({ launch: { ...launch, usage } });
    if (overBudget(run.record) && this.#requestsOverBudget++ === 0) {
      this.#overBudgetAt = performance.now();
    }
  }
}
