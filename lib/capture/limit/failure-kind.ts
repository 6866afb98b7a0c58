/** Tells what kind of failure one line of a CLI's error text states. */
import { isRetryNotice } from "../retry-notice.ts";

export type FailureKind = "limit" | "billing" | "auth" | "other";

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}

/** An HTTP status, as opposed to a line number or a count that happens to have these digits. */
function status(code: number): RegExp {
  const label = String.raw`(?:status|code|error|http(?:/[\d.]{1,3})?|rejected)\W{0,4}`;
  return new RegExp(String.raw`(?:^|${label})${code}(?![\w.:]?\d|\w)`);
}

const WARNING = anyOf(
  /\b(approaching|nearing|close to|almost (at|reached)|about to (hit|reach))\b.{0,40}(limit|quota)/,
  /\bused (over |about )?\d{1,2}(\.\d+)?%/,
  /\b(?<![\d.])\d{1,2}(\.\d+)?% (used|of your)|\b[1-9]\d?% (left|remaining)/,
  /\b(limit|quota) (left|remaining)\b|\bheads up\b/,
  /"status": ?"allowed/,
);

const ALREADY_HIT = /\byou(.ve| have)? (hit|reached|exceeded) (your|the)\b/i;

const NOT_THE_USERS = /\bnot your (usage|rate) limit/i;

const SERVER_TROUBLE = anyOf(
  /\boverloaded|server_is_overloaded|\bat capacity\b|\bhigh (demand|load|traffic)\b/,
  /\b(no|out of) capacity\b|capacity_exhausted|service unavailable|internal server error/,
  ...[500, 502, 503, 529].map(status),
);

const CAP = anyOf(
  /\bspend(ing)? (limit|cap)\b|\b(shared|team|monthly) budget\b|\bbudget (exceeded|exhausted)/,
  /\b(credits?|usage|account) balance\b|\bbalance (is )?(too low|exhausted)/,
  /\bout of (\w{1,12} )?(credits?|funds)\b|\bout of (extra )?usage\b(?! limit)/,
  /\b(insufficient|no remaining|not enough)[ _](\w{1,12} )?(credits?|funds|balance|quota)/,
  /\bno credits? (left|remaining)|\bpayment is past due/,
  /\bused all (\w{1,12} ){0,2}credits|\bcredits? (required|exhausted|depleted)/,
  /\bcredit limit\b|\brequires (\w{1,12} )?credits|\bdoesn.t include (extra )?usage/,
  /payment required|billing[ _](details|error|hard|limit)|\blimit is set to \$0|\bunpaid invoice/,
  /\bto use \w{1,20} with your .{0,30}plan, upgrade/,
  status(402),
);

/** Offers and advice that follow an ordinary limit, and must not make it a cap. */
const OFFER = /\b(set|add|raise|increase|buy|purchase|enable)\b[^.·\n]{0,60}/gi;
/** The cap is on paid extras only, and the plan's own window opens again. */
const WINDOW_BEHIND_CAP = /\byour \w{1,12} limit resets\b/i;

const WINDOW = "usage|rate|session|weekly|daily|hourly|monthly|message|request|plan|model|opus|" +
  String.raw`sonnet|\d{1,2}[- ]?(?:h|hour|day)`;
const LIMIT = anyOf(
  /\b(hit|reached|exceed(ed)?|exhausted) (your|the) (?:[^.\n]|\.\d){0,50}\b(limits?|quota)\b/,
  /\b(reached|exceeded) (\w{1,16} ){0,3}(rate|usage) limit|\bratelimiterror/,
  /\btoo many tokens(, please wait| per )/,
  new RegExp(
    String.raw`\b(${WINDOW})[ _-]?limits?[ _](\w{1,4} ){0,2}(reached|exceeded|exhausted|hit)`,
  ),
  /\brate[ _-]?limit(ed|_error|_?exceeded)|\busage_limit|usage-exhausted|too many requests/,
  /\bquota[ _](\w{1,8} ){0,2}(reached|exceeded|exhausted|refresh|reset)|resource.?exhausted/,
  /\bexhausted your capacity|\bout of (\w{1,12} )?(quota|messages|requests)\b/,
  /\b(rate|usage) limit\W{0,3}$|\b(limits?|window) (will )?resets?\b/,
  /\b(rate|usage)[ -]limit\b.{0,80}\b(resets?|try again|retry.after)\b/,
  /^\W{0,8}(error: )?limit (reached|exceeded)\b/,
  status(429),
);
/** Limits that no wait lifts. */
const OTHER_LIMIT =
  /\b(context|output|input|thread|turns?|size|length|file|memory|time|recursion|depth|step|iteration|retry)[ _](\w{1,8} )?limit\b|\bdisk quota\b/gi;

const AUTH = anyOf(
  /\bnot (logged|signed) in\b|\bnot authenticated\b|\bunauthori[sz]ed\b|\bunauthenticated\b/,
  /\bplease (run \W?\/?(\w{1,12} )?)?(log|sign) ?in\b|\b(log|sign)(ing)? ?in again\b/,
  /\bauthentication[ _](required|failed|error)|\bwaiting for authentication/,
  /\b(invalid|incorrect|missing|expired|revoked)[ _](\w{1,16}[ -]){0,2}(api[ _-]?key|credentials)/,
  /\b(token|session|login|api key) (has |is |was )?(been )?(expired|revoked|invalid)/,
  /\btoken could not be refreshed|\bfailed to (refresh token|authenticate)/,
  /\bmissing environment variable\W{1,4}\w{0,40}(key|token)/,
  status(401),
);

/** Cheap enough to run over every line of a large log. */
export const MAY_TELL =
  /limit|quota|credit|balance|budget|spend|billing|usage|funds|pay|invoice|upgrade|exhaust|too many|out of|window|reset|overload|capacity|high |server|unavail|auth|(log|sign)\w{0,3} ?in|key|credential|token|session|40[12]|429|5[02][0239]/i;

/** `undefined` for a line that says nothing about the cause, such as a warning or a retry. */
export function kindOfLine(line: string): FailureKind | undefined {
  if (isRetryNotice(line) || isWarning(line)) return undefined;
  if (NOT_THE_USERS.test(line)) return "other";
  if (CAP.test(line.replace(OFFER, ""))) return WINDOW_BEHIND_CAP.test(line) ? "limit" : "billing";
  const isServerTrouble = SERVER_TROUBLE.test(line);
  if (LIMIT.test(line.replace(OTHER_LIMIT, "."))) {
    return isServerTrouble && !/\byour\b/i.test(line) ? "other" : "limit";
  }
  if (AUTH.test(line)) return "auth";
  return isServerTrouble ? "other" : undefined;
}

export function isWarning(line: string): boolean {
  return WARNING.test(line) && !ALREADY_HIT.test(line);
}
