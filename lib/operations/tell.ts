import type { RunResult } from "../capture/result.ts";
import { CommandError, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import { toldMessages } from "../run/messages.ts";
import { needsRestart } from "../run/resume/restart.ts";
import { recoverIfCut } from "../run/supervisor/recover.ts";
import { secretsOfRun } from "../run/run.ts";
import { finderOfLostSecrets } from "../store/fingerprints.ts";
import { postMessage } from "../store/inbox.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { stepsOf } from "../store/steps.ts";
import { countdown, sleep } from "../system/clock.ts";
import type { Host } from "../system/host.ts";
import { oneLine } from "../text/display.ts";
import { SECOND } from "../text/duration.ts";
import { maskingWarning, redact } from "../text/secrets.ts";
import { refuseInsideARun } from "./nesting.ts";
import { resultOf } from "./status.ts";

const PATIENCE_MS = 20 * SECOND;
const POLL_MS = 100;
/** The history holds each message, and is saved often. */
const TEXT_LIMIT = 100_000;

export interface Telling {
  /** Otherwise the run holds the message for its next turn. */
  isDelivered: boolean;
  result: RunResult;
  /** Says so if a secret in the message was masked. */
  warning?: string;
}

/** Redirects a run that goes on. Throws if the run does not take the message. */
export async function tell(host: Host, run: string, text: string): Promise<Telling> {
  refuseInsideARun(host);
  if (text.trim() === "") throw new Refusal("the message is empty: say what the child should do");
  if (text.length > TEXT_LIMIT) {
    throw new Refusal("the message is over 100,000 characters: name a file instead of pasting it");
  }
  let { record } = await recoverIfCut(host, findRecord(host, run));
  const own = secretsOfRun(host, record.plan);
  const masked = redact(text.trim(), [
    ...finderOfLostSecrets(record.environment, own)(text),
    ...own,
  ]);
  const warning = masked === text.trim() ? undefined : maskingWarning("the message");
  if (record.phase.is === "ended") throw refusal(record, masked);
  checkWritable(host, record.plan.id);
  const name = postMessage(host, record.plan.id, masked);
  if (name === undefined) throw refusal(record, masked);

  for (const timeLeft = countdown(PATIENCE_MS);; await sleep(POLL_MS)) {
    const found = await recoverIfCut(host, record);
    ({ record } = found);
    const isDelivered = [...stepsOf(record, "turn"), record.launch]
      .some((turn) => turn?.messages.includes(name));
    if (!isDelivered && record.phase.is === "ended") throw refusal(record, masked, name);
    const isTakenSoon = ["turn", "saving", "closing"].includes(record.phase.is);
    if (isDelivered || !isTakenSoon || timeLeft() === 0) {
      return { isDelivered, result: resultOf(host, found), warning };
    }
  }
}

function refusal(record: RunRecord, text: string, name?: string): CommandError {
  const { plan: { id }, phase, result } = record;
  const why = phase.is === "ended" ? `has ended (${result.outcome})` : "takes no more messages";
  const resume = suggest("resume", id);
  const isShort = oneLine(text, 200) === text;
  const resumeWithTask = suggest("resume", id, { task: isShort ? text : "YOUR MESSAGE" });
  const hasNoSession = phase.is === "ended" && record.sessionId === null && !needsRestart(record);
  const fix = hasNoSession
    ? "it has no session, so start a new task with it"
    : toldMessages(record).some((message) => message.name === name)
    ? say`it goes with: ${resume}`
    : say`${phase.is !== "ended" && "once it has ended, "}say it with: ${resumeWithTask}`;
  return new CommandError(say`the message was not delivered: run ${id} ${why}; ${fix}`);
}
