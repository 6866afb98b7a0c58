import process from "node:process";
import type { AnswerTexts } from "../capture/answer-files.ts";
import type { Validator } from "../capture/data.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { orUndefined } from "../errors.ts";
import { loadAnswer, saveAnswer } from "../store/answers.ts";
import type { Custody } from "../store/custody.ts";
import { finderOfLostSecrets } from "../store/fingerprints.ts";
import type { Plan } from "../store/plan.ts";
import { directoryOf, type RunRecord, type RunState } from "../store/record.ts";
import { saveRecord } from "../store/records.ts";
import { type Fact, lastStep, stepsOf } from "../store/steps.ts";
import { hasTermEnded } from "../store/terms.ts";
import type { Host } from "../system/host.ts";
import { OwnCode } from "../system/own-code.ts";
import { type Leftover, ProcessTree } from "../system/process-tree.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { oneLine } from "../text/display.ts";
import { redact, spellingsOf } from "../text/secrets.ts";
import { Workspace } from "../work/index.ts";
import { branchToKeep } from "./supervisor/branch.ts";
import { advance, isAtRest, standstill } from "./next.ts";
import { siteOf } from "./site.ts";
import { failure, stopFact, type StopRequest, TAKEN_OVER } from "./stops.ts";
import { toResult } from "./to-result.ts";

export function secretsOfRun({ env }: Host, { project, setup, verify }: Plan): string[] {
  return runSecrets({ env, project, commands: [setup, verify] });
}

/** Thrown at a checkpoint once another process has taken the run: this one must do no more. */
export class TermEnded extends Error {}

/** A run in the hands of the one process that may change it. */
export class Run {
  readonly plan: Plan;
  readonly tree: ProcessTree;
  /** It grows when the run finds more, as in a `.env` that the child has made. */
  secrets: string[];
  /** Held only for an ACP agent, each of whose turns starts our bridge. */
  readonly ownCode: OwnCode | undefined;
  /** Told of every checkpoint. */
  onCheckpoint: (record: RunRecord) => Promise<void> = () => Promise.resolve();
  /** For `--schema`; set before the first launch. */
  validate: Validator | undefined;
  #record: RunRecord;
  #saved: RunRecord | undefined;
  #wasTakenOver = false;
  #workspace: Workspace | undefined;
  #warnings: string[] = [];
  #leftovers: Leftover[] = [];
  readonly #findLostSecrets: (text: string) => string[];
  readonly #answers = new Map<number, AnswerTexts>();
  readonly #stopping = new AbortController();

  constructor(
    readonly host: Host,
    record: RunRecord,
    readonly custody: Custody,
    secrets = secretsOfRun(host, record.plan),
  ) {
    const signed = { pid: process.pid, start: null, seenAt: Date.now(), term: custody.term };
    this.#record = { ...record, supervisor: { ...record.supervisor, ...signed } };
    this.plan = record.plan;
    this.tree = new ProcessTree(record.tree);
    this.secrets = secrets;
    this.#findLostSecrets = finderOfLostSecrets(record.environment, this.secrets);
    this.ownCode = this.plan.agent && new OwnCode();
  }

  get record(): RunRecord {
    return this.#record;
  }

  get directory(): RunDirectory {
    return new RunDirectory(directoryOf(this.#record));
  }

  get workspace(): Workspace {
    return this.#workspace ??= new Workspace(siteOf(this.host, this.#record));
  }

  get stopSignal(): AbortSignal {
    return this.#stopping.signal;
  }

  get stop(): StopRequest | undefined {
    return this.stopSignal.reason;
  }

  /** A signal is ending a supervisor in the background, as happens when the machine shuts down. */
  get isShuttingDown(): boolean {
    return this.stop?.outcome === "cancelled" && this.stop.keepsWaiting === true;
  }

  get wasTakenOver(): boolean {
    return this.#wasTakenOver;
  }

  /** Looks whether another process has taken the run. If so, it stops whatever runs here. */
  holdsTerm(): boolean {
    this.#wasTakenOver ||= hasTermEnded(this.host, this.plan.id, this.custody.term);
    if (this.#wasTakenOver) this.requestStop(TAKEN_OVER);
    return !this.#wasTakenOver;
  }

  /** The first reason wins. */
  requestStop(stop: StopRequest): void {
    this.#stopping.abort(stop);
  }

  /** Gives up the reserve first: if the disk is full, that makes the room to say so. */
  failure(error: unknown): Fact {
    orUndefined(() => this.directory.remove(FILE.reserve));
    return { is: "stop", ...failure(error) };
  }

  redact(text: string): string {
    const found = this.#findLostSecrets(text);
    if (found.length > 0) this.secrets = spellingsOf(found, this.secrets);
    return redact(text, this.secrets);
  }

  /** The warning is stored with the next step. */
  readonly warn = (warning: string): void => {
    this.#warnings.push(this.redact(warning));
  };

  /** The leftovers are stored with the next step. */
  noteLeftovers(leftovers: readonly Leftover[]): void {
    // A process chooses its own name.
    const shown = (name: string): string => oneLine(this.redact(name), 60);
    this.#leftovers.push(...leftovers.map((each) => ({ ...each, name: shown(each.name) })));
  }

  /** For the turn under way. It is held in memory too, in case the disk is full. */
  keepAnswer(answer: AnswerTexts): void {
    const turn = stepsOf(this.#record, "turn").length;
    this.#answers.set(turn, answer);
    if (this.holdsTerm()) orUndefined(() => saveAnswer(this.host, this.plan.id, turn, answer));
  }

  answerOf(turn: number): AnswerTexts {
    return this.#answers.get(turn) ?? loadAnswer(this.host, this.plan.id, turn);
  }

  /** Notes what is known in the middle of a phase. In memory, until `save`. */
  note(
    changes: Partial<
      Pick<RunState, "sessionId" | "launch" | "command" | "liveReviews" | "activity">
    >,
  ): void {
    const state = { ...this.#record, ...changes };
    this.#record = { ...state, result: toResult(state) };
  }

  /** Notes when this process started, by which it is told from a later one with its pid. */
  noteStart(start: string | null): void {
    this.#record.supervisor.start = start;
    this.#saved = undefined;
  }

  /** The record as it would be with these facts in its history. */
  after(facts: readonly Fact[]): RunRecord {
    const at = this.host.clock.now();
    const steps = facts.map((fact, index) => ({
      ...(fact.is === "stop" ? stopFact({ ...fact, reason: this.redact(fact.reason) }) : fact),
      at,
      warnings: index === 0 ? this.#warnings : [],
      ...(index === 0 && this.#leftovers.length > 0 && { leftovers: this.#leftovers }),
    }));
    const state = advance(this.#record, steps);
    return { ...state, result: toResult(state) };
  }

  /** Takes on a record that `after` made. In memory, until `save`. */
  adopt(record: RunRecord): void {
    if (record.history.length > this.#record.history.length) {
      this.#warnings = [];
      this.#leftovers = [];
    }
    this.#record = record;
  }

  get isSaved(): boolean {
    return this.#saved === this.#record;
  }

  /** Says whether it could. A record that cannot be written is no reason to end the child's work. */
  save(): boolean {
    if (!this.holdsTerm()) return false;
    this.#record.supervisor.seenAt = Date.now();
    try {
      saveRecord(this.host, this.#record);
      this.#saved = this.#record;
      return true;
    } catch {
      return false;
    }
  }

  /** Saves the record and tells the watchdog, before a step that cannot be taken back. */
  async checkpoint(): Promise<void> {
    // The branch is read as soon as a wait is certain, so it is stored with the turn before it.
    const willRest = isAtRest(standstill(this.#record));
    // A run that is stopped at rest keeps it, for its resume.
    if (willRest === (this.#record.branch === undefined) && !lastStep(this.#record, "stop")) {
      const branch = willRest ? await branchToKeep(this.host, this.plan) : undefined;
      this.#record = { ...this.#record, branch };
    }
    this.save();
    if (this.#wasTakenOver) throw new TermEnded(TAKEN_OVER.reason);
    await this.onCheckpoint(this.#record);
  }

  /** Tells the watchdog at once. The record follows within a moment, with whatever else is new. */
  checkpointSoon(): Promise<void> {
    this.#saved = undefined;
    return this.onCheckpoint(this.#record);
  }
}
