/** Tells what kind of failure a CLI's error text states. */
import { isRetryNotice } from "../retry-notice.ts";
import * as wording from "./wordings.ts";

export type FailureKind = "limit" | "billing" | "auth" | "other";

/** No backoff is this long: the CLI is sitting out a limit, and the delay is that limit's reset. */
const LONG_RETRY = /\bretrying in ~?(\d+ ?(h|d|w)|\d{2,} ?m(?!s|illi))/i;
/** The words in a link, such as `…/settings/billing`, say nothing about the cause. */
const LINK = /\bhttps?:\/\/[^\s"'\\)]{1,200}/g;
const EVERY_CAP = new RegExp(wording.CAP, "gi");

/** `undefined` for a line that says nothing about the cause, such as a warning or a retry. */
export function kindOfLine(text: string): FailureKind | undefined {
  if (isPassingRemark(text)) return undefined;
  const line = text.replace(LINK, "");
  if (wording.NOT_THE_USERS.test(line)) return "other";
  if (wording.CAP.test(line.replace(wording.OFFER, ""))) return "billing";
  const isServerTrouble = wording.SERVER_TROUBLE.test(line);
  if (wording.LIMIT.test(line.replace(wording.OTHER_LIMIT, "."))) {
    return isServerTrouble && !/\byour\b/i.test(line) ? "other" : "limit";
  }
  if (wording.AUTH.test(line)) return "auth";
  return isServerTrouble ? "other" : undefined;
}

/** A warning, or a notice that the CLI is about to try again. */
export function isPassingRemark(line: string): boolean {
  if (isRetryNotice(line)) return !LONG_RETRY.test(line);
  return wording.WARNING.test(line) && !wording.ALREADY_HIT.test(line);
}

/** Whether a message that speaks of a cap also tells of a plan's window, which opens by itself. */
export function hasWindowBesideCap(message: string, statesReset: boolean): boolean {
  if (wording.NO_ALLOWANCE.test(message)) return false;
  const rest = message.replace(EVERY_CAP, ".").replace(wording.OFFER, ".");
  if (wording.NAMED_WINDOW.test(rest)) return true;
  return statesReset && (wording.TIMED_WINDOW.test(rest) || wording.EXTRAS_SPENT.test(message));
}
