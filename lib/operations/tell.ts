import { CommandError, Refusal } from "../errors.ts";
import { toldMessages } from "../run/messages.ts";
import { recoverIfCut } from "../run/recover.ts";
import { postMessage } from "../store/inbox.ts";
import { findRecord } from "../store/lookup.ts";
import type { RunRecord } from "../store/record.ts";
import { checkWritable } from "../store/records.ts";
import { stepsOf } from "../store/steps.ts";
import { sleep } from "../system/clock.ts";
import type { Host } from "../system/host.ts";
import { suggestedCommand } from "../system/self.ts";
import { SECOND } from "../text/duration.ts";
import { redact, secretsIn } from "../text/secrets.ts";
import { refuseInsideARun } from "./nesting.ts";
import { resultOf } from "./status.ts";
import type { RunResult } from "../capture/result.ts";

const PATIENCE_MS = 20 * SECOND;
const POLL_MS = 100;
/** The history holds each message, and is saved often. */
const TEXT_LIMIT = 100_000;

export interface Telling {
  /** Otherwise the run holds the message for its next turn. */
  isDelivered: boolean;
  result: RunResult;
}

/** Redirects a run that goes on. Throws if the run does not take the message. */
export async function tell(host: Host, run: string, text: string): Promise<Telling> {
  refuseInsideARun(host);
  if (text.trim() === "") throw new Refusal("the message is empty: say what the child should do");
  if (text.length > TEXT_LIMIT) {
    throw new Refusal("the message is over 100,000 characters: name a file instead of pasting it");
  }
  let { record } = await recoverIfCut(host, findRecord(host, run));
  if (record.phase.is === "ended") throw refusal(record);
  checkWritable(host, record.plan.id);
  const name = postMessage(host, record.plan.id, redact(text.trim(), secretsIn(host.env)));
  if (name === undefined) throw refusal(record);

  for (const deadline = Date.now() + PATIENCE_MS;; await sleep(POLL_MS)) {
    const found = await recoverIfCut(host, record);
    ({ record } = found);
    const isDelivered = [...stepsOf(record, "turn"), record.launch]
      .some((turn) => turn?.messages.includes(name));
    if (!isDelivered && record.phase.is === "ended") throw refusal(record, name);
    const isTakenSoon = ["turn", "saving", "closing"].includes(record.phase.is);
    if (isDelivered || !isTakenSoon || Date.now() >= deadline) {
      return { isDelivered, result: resultOf(host, found) };
    }
  }
}

function refusal(record: RunRecord, name?: string): CommandError {
  const { plan: { id }, phase, result } = record;
  const why = phase.is === "ended" ? `has ended (${result.outcome})` : "takes no more messages";
  const resume = suggestedCommand("resume", id);
  const hasNoSession = phase.is === "ended" && record.sessionId === null;
  const fix = hasNoSession
    ? "it has no session, so start a new task with it"
    : toldMessages(record).some((message) => message.name === name)
    ? `it goes with: ${resume}`
    : `${phase.is === "ended" ? "" : "once it has ended, "}say it with: ${resume} --task TEXT`;
  return new CommandError(`the message was not delivered: run ${id} ${why}; ${fix}`);
}
