import process from "node:process";
import type { Stop } from "../capture/judge.ts";
import type { RunResult } from "../capture/result.ts";
import { FILE, RunDirectory } from "../capture/run-directory.ts";
import { writeSessionFiles } from "../capture/session-files.ts";
import { EXIT, hasCode, messageOf, orUndefined } from "../errors.ts";
import type { Adapter } from "../registry/adapter.ts";
import { adapterFor } from "../registry/clis.ts";
import type { Plan, RunRecord } from "../store/record.ts";
import { saveRecord } from "../store/records.ts";
import { registerSession } from "../store/sessions.ts";
import { ProcessTree } from "../system/process-tree.ts";
import { formatJson } from "../text/json.ts";
import { redact, secretsIn } from "../text/secrets.ts";

/** A run in the hands of the one process that may change it. */
export class Run {
  readonly plan: Plan;
  readonly adapter: Adapter;
  readonly directory: RunDirectory;
  readonly tree: ProcessTree;
  readonly secrets = secretsIn(process.env);
  /** Time that counts toward `--timeout`. */
  workedMs = 0;
  /** Told of every checkpoint. */
  onCheckpoint: (record: RunRecord) => Promise<void> = () => Promise.resolve();
  readonly #stopping = new AbortController();

  constructor(readonly record: RunRecord) {
    this.plan = record.plan;
    this.adapter = adapterFor(record.plan.backend);
    this.directory = new RunDirectory(record.plan.directory);
    this.tree = new ProcessTree(record.tree);
  }

  get result(): RunResult {
    return this.record.result;
  }

  get stopSignal(): AbortSignal {
    return this.#stopping.signal;
  }

  get stop(): Stop | undefined {
    return this.stopSignal.reason;
  }

  /** The first reason wins. */
  requestStop(stop: Stop): void {
    this.#stopping.abort(stop);
  }

  /** Runs a step in the middle of a callback, where an error has to stop the run, not escape. */
  guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    const reason = hasCode(error, "ENOSPC", "EDQUOT")
      ? `the disk is full (${messageOf(error)}): free some space, then resume`
      : messageOf(error);
    this.requestStop({ outcome: "failed", exitCode: EXIT.failed, reason });
  }

  redact(text: string): string {
    return redact(text, this.secrets);
  }

  /** In memory; `save` and `publish` write it. */
  update(changes: Partial<RunResult>): void {
    this.record.result = { ...this.result, ...changes };
  }

  warn(warning: string): void {
    this.update({ warnings: [...new Set([...this.result.warnings, this.redact(warning)])] });
  }

  /** A record that cannot be written reads as lost later, which is no reason to end the work. */
  save(): void {
    this.record.supervisor.seenAt = Date.now();
    if (this.record.stored) orUndefined(() => saveRecord(this.record));
  }

  /** Saves what a clean-up after our death would need. */
  checkpoint(): Promise<void> {
    this.save();
    return this.onCheckpoint(this.record);
  }

  publish(changes: Partial<RunResult>): Promise<void> {
    this.update(changes);
    this.writeResult(this.directory);
    return this.checkpoint();
  }

  writeResult(directory: RunDirectory): void {
    directory.write(FILE.result, `${formatJson(this.result)}\n`);
  }

  adoptSession(id: string): void {
    this.update({ session_id: id });
    const { backend, id: runId } = this.plan;
    if (this.record.stored) orUndefined(() => registerSession(backend, id, runId));
  }

  writeSession(directory: RunDirectory): void {
    const { plan, record } = this;
    writeSessionFiles(directory, record.attempts.at(-1)?.directory ?? plan.directory, {
      ...plan,
      id: this.result.session_id,
      originRun: plan.resumes?.originRun ?? plan.directory,
      preassigned: this.adapter.preassignsSession && !plan.resumes,
      inWorktree: plan.worktree !== null,
      unavailable: record.sessionUnavailable,
    });
  }
}
