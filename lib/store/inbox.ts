/**
 * Messages on their way to a run. Each is renamed into the run's inbox folder, and the run ends
 * only by removing that folder while it is empty. So a message is either read or refused.
 */
import fs from "node:fs";
import { join } from "node:path";
import { CommandError, hasCode, messageOf, orUndefined } from "../errors.ts";
import { makePrivateFolder, namesIn, remove } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { randomHex } from "../system/platform.ts";
import { statePath } from "./home.ts";

export interface Message {
  /** Names sort in the order of posting. */
  name: string;
  text: string;
}

function inboxOf(host: Host, id: string): string {
  return statePath(host, "records", id, "inbox");
}

export function openInbox(host: Host, id: string): void {
  makePrivateFolder(inboxOf(host, id));
}

/** The message's name, or `undefined` if the run takes no more. */
export function postMessage(host: Host, id: string, text: string): string | undefined {
  const name = `${Date.now()}-${randomHex(3)}`;
  const draft = statePath(host, "records", id, `.${name}.tmp`);
  try {
    fs.writeFileSync(draft, text, { flag: "wx" });
    fs.renameSync(draft, join(inboxOf(host, id), name));
    return name;
  } catch (error) {
    remove(draft);
    if (hasCode(error, "ENOENT")) return undefined;
    throw new CommandError(
      `the message was not delivered: it cannot be stored (${messageOf(error)})`,
    );
  }
}

export function hasMessages(host: Host, id: string, known: readonly Message[] = []): boolean {
  return namesIn(inboxOf(host, id)).some((name) => !known.some((each) => each.name === name));
}

export function readMessages(host: Host, id: string): Message[] {
  const inbox = inboxOf(host, id);
  return namesIn(inbox).sort().flatMap((name) => {
    const text = orUndefined(() => fs.readFileSync(join(inbox, name), "utf8"));
    return text === undefined ? [] : { name, text };
  });
}

/** For messages that are in the run's history now. Says whether it removed any. */
export function removeMessages(host: Host, id: string, messages: Message[]): boolean {
  const inbox = inboxOf(host, id);
  return messages.filter(({ name }) => orUndefined(() => (remove(join(inbox, name)), true)))
    .length > 0;
}

/** Takes no more messages, unless one is waiting: then it says no. */
export function closeInbox(host: Host, id: string): boolean {
  orUndefined(() => fs.rmdirSync(inboxOf(host, id)));
  return !hasMessages(host, id);
}
