/** What has become of the messages that `tell` sent, read from a run's history. */
import type { Message } from "../store/inbox.ts";
import type { RunState } from "../store/record.ts";
import { type StepOf, stepsOf } from "../store/steps.ts";

type Past = Pick<RunState, "history">;

export function toldMessages(past: Past): Message[] {
  return stepsOf(past, "told").flatMap(({ messages }) => messages);
}

function without(past: Past, turns: StepOf<"turn">[]): Message[] {
  const names = new Set(turns.flatMap(({ messages }) => messages));
  return toldMessages(past).filter(({ name }) => !names.has(name));
}

/** Each message causes at most one turn. */
export function hasUnsentMessages(past: Past): boolean {
  return without(past, stepsOf(past, "turn")).length > 0;
}

/** A message goes with every turn, until one shows that the model got its prompt. */
export function undeliveredMessages(past: Past): Message[] {
  return without(past, stepsOf(past, "turn").filter(({ wasHeard }) => wasHeard));
}
