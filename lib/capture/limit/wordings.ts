/**
 * The ways in which the CLIs and their providers word a failure. Each pattern describes a kind of
 * sentence rather than one message, because the vendors reword theirs often.
 */

function anyOf(...patterns: (RegExp | string)[]): RegExp {
  const sources = patterns.map((each) => typeof each === "string" ? each : each.source);
  return new RegExp(sources.join("|"), "i");
}

const { raw } = String;

/** An HTTP status, as opposed to a line number or a count that happens to have these digits. */
function status(code: number): string {
  const label = raw`(?:status|code|error|exception|http(?:/[\d.]{1,3})?|rejected)\W{0,4}`;
  return raw`(?:^[^\w:]{0,4}|${label})${code}(?![\w.:]?\d|\w)`;
}

/** Up to `count` words of the same sentence. */
const words = (count: number): string => raw`(?:[\w'’/-]{1,20} ){0,${count}}`;

const USED_UP = "reached|exceeded|exhausted|depleted|used up|hit";

export const WARNING = anyOf(
  /\b(approaching|nearing|close to|almost (at|reached)|about to (hit|reach))\b.{0,40}(limit|quota)/,
  /\bused (over |about )?\d{1,2}(\.\d+)?%/,
  /\b(?<![\d.])\d{1,2}(\.\d+)?% (used|of your)|\b[1-9]\d?% (left|remaining)/,
  /(?<!\bno )\b(limit|quota) (left|remaining)\b|\bheads up\b|\blimit has (been )?reset\b/,
  /\b(running low|almost out) o[nf]\b|"status": ?"allowed/,
);

export const ALREADY_HIT = /\byou(.ve| have)? (hit|reached|exceeded) (your|the)\b/i;

export const NOT_THE_USERS =
  /\bnot your (usage|rate) limit|\bspend limit unavailable|\bproxy authentication/i;

/** A log line about something beside the model, which has logins and limits of its own. */
export const ADD_ON = anyOf(
  /(?<![a-z])r?mcp(?![a-z])|\bhook\b|::(plugins|tools)\b|\b(check(ing)? for updates?|update check)/,
);

export const SERVER_TROUBLE = anyOf(
  /overloaded|\bat capacity\b|\bhigh (demand|load|traffic)\b|\b(server|service) is busy/,
  /\b(no|out of) capacity\b|capacity_exhausted|\bcapacity (is )?unavailable/,
  /service unavailable|internal server error|bad gateway/,
  ...[500, 502, 503, 504, 529].map(status),
);

/** An allowance of nothing, which no reset fills. */
export const NO_ALLOWANCE = /\blimit(: | is set to \$)0\b(?!\.\d*[1-9])/i;

const MONEY = "credits?|funds|balance";

/** Only money, or an administrator, lets the work go on. */
export const CAP = anyOf(
  /\b(spend(ing)?|credit|cost|billing)[ _-](hard[ _])?(limit|cap)/,
  /\b(individual|additional|(org|channel).s monthly) usage limit|\bspecified (\w{1,12} )?api usage limits/,
  /\b(shared|team|monthly|group.s) budget\b|\bexceeded[ _]?budget/,
  raw`\bbudget[ _]?${words(3)}(${USED_UP})`,
  /\b(credits?|usage|account) balance\b|\bbalance (is )?(too low|insufficient|negative)/,
  raw`\bout of ${words(3)}(${MONEY})\b|\bout of (extra )?usage\b(?! limit)`,
  raw`\b(insufficient|no remaining|not enough)[ _]?${words(1)}(${MONEY}|quota)`,
  raw`(\bno|n.t have any|\bnot have (any|enough)) ${words(1)}(credits?|funds)\b|\bhave no quota`,
  raw`\b(used( up)? all|exhausted|depleted|exceeded) ${words(4)}credits`,
  raw`\b(${MONEY})[ _]${words(2)}(required|exhausted|depleted|used up)|\bcreditserror`,
  raw`\brequires ${words(3)}(credits|subscription|paid plan)|\bsubscription (is )?required`,
  /\b(doesn.t|does not) include (extra )?usage|\busage[ _]not[ _]included/,
  /\busage allocation has been disabled|\bpaused usage|\bpaid (quota|usage|allowance)/,
  /payment[ _](required|method|is past due|failed)|\b(unpaid|overdue) (invoice|balance)/,
  /billing[ _](details|error|issue|not[ _]active|is (not enabled|disabled))|\bplease recharge/,
  raw`\b(subscription|plan|package|trial) (has |is )?(expired|ended|lapsed|inactive)`,
  /\bdraws? from your extra usage|\btoo many free trial/,
  NO_ALLOWANCE,
  /\bto use \w{1,20} with your .{0,30}plan, upgrade|\bnot available (with|on) .{0,30}\bplan\b/,
  status(402),
);

/** Offers and advice that follow an ordinary limit, and must not make it a cap. */
export const OFFER =
  /\b(set|raise|increase|buy|purchase|enable|add(?! a payment method))\b(?! to \$0)(?:(?!\byou.(re|ve)\b)[^.·\n]){0,60}/gi;

const PERIOD =
  raw`session|weekly|daily|hourly|opus|sonnet|fable|(?:\d{1,2}|five)[- ]?(?:h|hour|day|week)`;

/** A plan's window by its name. It opens again by itself. */
export const NAMED_WINDOW = anyOf(
  raw`\b(${PERIOD}) ${words(2)}(limit|quota|window)`,
  // Google asks to check the billing details whenever a quota for the minute or the day is full.
  /\bfor (quota )?metric\b|quotametric|gemini-api\/docs\/rate-limits/,
);

/** A plan's window, provided that the message also says when it opens again. */
export const TIMED_WINDOW = anyOf(
  /\b(usage|rate|plan) (limit|window)|\byour \w{1,12} limit resets\b/,
);

/** Extras are drawn on only once the plan's window is full, so a time beside them is its reset. */
export const EXTRAS_SPENT = /\bout of (extra usage|usage credits)\b/i;

const METER = raw`${PERIOD}|usage|rate|monthly|messages?|requests?|plan|model|free|go|minute`;

export const LIMIT = anyOf(
  raw`\b(${USED_UP}|exceed) (your|the|its|their|a) (?:[^.\n]|\.\d){0,50}\b(limits?|quota|allowance)\b`,
  raw`\b(reached|exceeded) ${words(3)}((rate|usage) limit|quota|rpm|tpm|concurrency)`,
  raw`\b(${METER})[ _-]?limits?[ _]?${words(2)}(${USED_UP})`,
  raw`\b(quota|allowance|(free|included) usage)[ _]?${words(3)}(${USED_UP}|refresh|reset)`,
  raw`\b(out of|used( up)? all) ${words(4)}(quota|messages|requests|free usage)\b`,
  /\brate[ _-]?limit(ed|_?error|_?exceeded|_reached)|\busage_?limit|usage-exhausted/,
  /(terminal|retryable)quotaerror|usagelimiterror|throttlingexception|\bwas throttled/,
  /\bexceeded your \w{1,12} (token|usage)\b/,
  /too many requests|\btoo many tokens(, please wait| per )/,
  /resource.?(has been )?exhausted|\bexhausted your capacity|\bno quota (left|remaining)/,
  /\b(rate|usage) limit\W{0,3}$|\b(limits?|window) (will |to )?resets?\b/,
  /\b(rate|usage)[ -]limit\b.{0,80}\b(resets?|try again|retry.after)\b/,
  /^\W{0,8}(error: )?limit (reached|exceeded)\b/,
  /\bmodel_cooldown\b|\bcredentials .{0,60}\bcooling down\b/,
  /(已达到|超出|超过).{0,20}(使用上限|限额)/,
  status(429),
);

const SIZES = "context|output|input|thread|turns?|size|length|file|memory|time|recursion|depth|" +
  "step|iteration|retry|dimension|nesting|stack|watch|execution|character";

/** Limits that no wait lifts. */
export const OTHER_LIMIT = new RegExp(
  raw`\b(${SIZES})[ _](\w{1,8} )?limit\b|\b(disk|storage) quota\b|quota exceeded \(os error|` +
    raw`\b\d+ ?[kmg]i?b (\w{1,8} )?limit\b|\b(model(.s)?|maximum) token limit\b`,
  "gi",
);

const PROOF = raw`api[ _-]?key(?:helper)?|credentials?|(?:o?auth|access|refresh|bearer) token`;

export const AUTH = anyOf(
  /\bnot (logged|signed) ?in(to)?\b|\bnot authenticated\b|\bunauthori[sz]ed\b|\bunauthenticated\b/,
  /\bplease (run \W?\/?(\w{1,12} ){0,2})?(log|sign) ?in\b|\b(log|sign)(ing)? ?in again\b/,
  /\b(run|use) \W?(\/|(\w{1,12} ){1,2})login\b(?!\W{1,2}to switch)|\bre-?authenticate\b|\bsigned out of\b/,
  /\b(authentication|authorization|auth|login|sign-in)[ _]?(is )?(required|failed|error)/,
  /\bwaiting for authentication|\b(no|invalid|missing) authentication/,
  /\b(set an|select an|resolve|invalid) auth(entication)? method|\boauth error/,
  raw`\b(invalid|incorrect|missing|expired|revoked|no|bad)[ _](\w{1,16}[ -]){0,2}(${PROOF})`,
  raw`\b(${PROOF}|token|session|login)[ _]((has|is|was|are|been|may be) ){0,2}(expired|revoked|invalid)`,
  raw`\b(${PROOF}) ${words(2)}(missing|not (valid|found|set|accepted)|failing|rejected|leaked)`,
  raw`\b(could not|couldn.t|failed to|unable to) (load|refresh) ${
    words(3)
  }(credentials|login|token)`,
  /\b(token|authentication) could not be refreshed|\b(token|jwt) refresh failed|\binvalid_grant/,
  /\bfailed to (authenticate|log ?in|sign in)|\bdoes not meet scope requirement/,
  /\b(missing environment variable\W{1,4}|must specify the )\w{0,40}(key|token)/,
  /\bwhen using vertex ai, you must specify/,
  // The account itself is shut out, so only another login helps.
  /\b(organization|account|workspace) (has been|is|was) (disabled|suspended|deactivated|on hold|blocked|banned)/,
  /\baccess (is |has been )?(paused|suspended|revoked) for (this|your) (organization|account)/,
  /\bineligibletiererror/,
  /\borganization has disabled|\bdisabled (organization|for your org)|\baccount does not have access/,
  /\b(verification|validation) required|\bverify your account|\bdeactivated_|_deactivated/,
  /\bcaller does not have permission|\bbeen denied access|\baccess denied by .{0,20}policy/,
  /\baccount is not eligible|\bnot authori[sz]ed to\b|\bsecurity token .{0,30}(invalid|expired)/,
  status(401),
);

/** A word of each pattern above; cheap enough to run over every line of a large log. */
export const MAY_TELL = anyOf(
  /限|cool|limit|quota|credit|balance|budget|spend|cost|bill|usage|funds|pay|invoice|plan|subscri|recharge/,
  /exhaust|exceed|reached|allowance|too many|out of|used|window|reset|throttl|expired|trial/,
  /overload|capacity|high |busy|server|unavail|gateway|40[12]|429|5[02][02349]/,
  /auth|(log|sign)\w{0,3}[ -]?in|key|credential|token|session|jwt|grant|org|account|workspace|required|denied|permission|deactivated|vertex|ineligible/,
);
