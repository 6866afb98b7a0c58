/** Tells which parts of an environment variable are secret, by its name and by its value. */
import { orUndefined } from "../errors.ts";
import { WHOLE_KEY } from "./vendor-keys.ts";

/** These match a name in lower case whose words are joined by `_`. */
const SURELY_SECRET = new RegExp(
  [
    /passw(or)?d|passphrase|secret(?!ar)|token(?!s|iz)/,
    /(api|access|private|master|signing|encryption|license|auth|app|admin|service)_?key/,
    /(^|_)(pat|(ssh|db)?pass|pw|bearer|jwt)(_|$)|._pwd(_|$)/,
  ].map(({ source }) => source).join("|"),
);
const MAYBE_SECRET =
  /(^|_)(keys?|tokens|o?auth|authorization|creds?|credentials?|cookie|salt)(_|$)/;
/** The variable says something about a secret, such as where it is kept. */
const ABOUT_A_SECRET = new RegExp(
  "_(file|path|dir|directory|home|sock|socket|url|uri|endpoint|host|name|user|username|email|arn|" +
    "type|method|mode|provider|backend|store|helper|command|cmd|field|prefix|scopes?|region|ttl)$",
);
/** Mostly a setting, as `JWT_AUDIENCE` is, but `TOKEN_HEADER` can hold the token itself. */
const BESIDE_A_SECRET = new RegExp(
  "^npm_package_|_(issuer|audience|algorithm|header|project|location|bucket|table|label|format|" +
    "version|expir(y|ation|es(_in|_at)?)|lifetime|timeout|limit|count|length|ms|seconds)$",
);

/** A signed token, or a URL that is its own key. */
const SECRET_UNDER_ANY_NAME =
  /^(eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{20,}|https:\/\/(hooks\.slack\.com|(\w+\.)?discord(app)?\.com\/api\/webhooks)\/\S{20,})$/;
const JSON_FIELD = /"([\w-]{1,60})": ?("[^"\\]*(?:\\.[^"\\]*)*")/g;
const URL_LOGIN = /:\/\/([^\s:/@]{0,200}):(?!\d{1,5}(?:[/?#,]|\s|$))((?:(?!:\/\/)\S){1,500})@/g;
const URL_TOKEN = /:\/\/([\w-]{20,500})@/g;
/** In a query, a connection string or a list of headers. */
const SETTING =
  /(?:(?:password|pwd|secret|token|accountkey|[?&]sig)=|(?:api[_-]?key|authorization)(?:=|: ?))(?:(?:bearer|basic)(?: |%20))?([^\s&;,"']+)/gi;
const PATH = /^(~?[\\/][\w .@-]+[\\/.]|\.{1,2}[\\/]|~[\\/]|[a-z]:[\\/]|\\\\)/i;
const WORD = /^([A-Z]?[a-z]{1,15}([A-Z][a-z]{2,15}|Id|At|By){0,5}|[A-Z]{0,15})\d{0,2}$|^\d{1,4}$/;
const VARIABLE_NAME = /^\$?\{?[A-Z][A-Z\d]*(_[A-Z\d]+)+\}?$/;
const PLACEHOLDER =
  /^(true|false|none|null|undefined|placeholder|not[_-](needed|required)|development|production|\$\{?\w+\}?)$/i;
const ASSIGNMENT = /(?<![\w.-])([\w.-]{1,100})=(?:"([^"]*)"|'([^']*)'|([^\s;&|"']+))/g;
/** As curl takes a login, and mysql a password. */
const LOGIN_FLAG = /\s(?:-u ?|--user[ =])["']?([\w.@-]+):([^\s"']+)/g;
const ATTACHED_PASSWORD = /\s-p["']?([^\s"'=]+)/g;
const SHELL_WORD = /"([^"]*)"|'([^']*)'|([^\s;|"']+)/g;
/** The shell puts something else in its place. */
const EXPANSION = /^(\$[({]|\$\w+$|`|%\w+%)/;

/** From this length on, a password made of words is unlikely to occur in ordinary text. */
const LONG = 10;
const SHORTEST_ALONE = 6;
const SHORTEST_BESIDE_NAME = 4;

/** The texts to mask. A password that could be an ordinary word comes with what precedes it. */
export function secretsOfVariable(name: string, value: string): string[] {
  const inside = [
    ...[...value.matchAll(URL_LOGIN)].flatMap(([, user, password = ""]) =>
      // The last `@` may belong to the query instead.
      [
        password,
        password.replace(/@[^/?]*[/?].*=.*/, ""),
        orUndefined(() => decodeURIComponent(password)) ?? password,
      ]
        .flatMap((each) => passwordOr(each, `${user}:${each}@`))
    ),
    ...[...value.matchAll(URL_TOKEN)].map(([, token = ""]) => token).filter(isOpaque),
    ...[...value.matchAll(SETTING)].filter(([, setting = ""]) => !isPath(setting))
      .flatMap(([whole, setting = ""]) => passwordOr(setting, whole)),
    ...[...value.matchAll(JSON_FIELD)].flatMap(([, field = "", text = ""]) =>
      secretsOfVariable(field, orUndefined(() => String(JSON.parse(text)).trim()) ?? "")
    ),
  ];
  const whole = wholeValue(name, value);
  // A private key is also printed line by line, or with other line ends.
  const lines = whole.length > 0 && value.includes("\n") ? value.match(/[\w+/=]{32,}/g) ?? [] : [];
  return [...whole, ...lines, ...inside];
}

export function holdsSecret(name: string, value: string): boolean {
  return secretsOfVariable(name, value.trim()).length > 0;
}

/** The texts to mask in a shell's command line: in assignments, after flags, and in URLs. */
export function secretsOfCommand(line: string): string[] {
  const assigned = [...line.matchAll(ASSIGNMENT)].flatMap(([, name = "", ...spellings]) => {
    const value = spellings.find((each) => each !== undefined) ?? "";
    return EXPANSION.test(value) ? [] : secretsOfVariable(name, value);
  });
  const words = Array.from(line.matchAll(SHELL_WORD), ([, ...each]) => each.join(""));
  const inUrls = words.filter((word) => /^\w+:\/\//.test(word) && !word.includes("$"))
    .flatMap((url) => secretsOfVariable("", url));
  const logins = [...line.matchAll(LOGIN_FLAG)]
    .flatMap(([, user, password = ""]) =>
      EXPANSION.test(password) ? [] : passwordOr(password, `${user}:${password}`)
    );
  // Many flags begin with -p, so this takes a value that is no word, port or path.
  const attached = Array.from(line.matchAll(ATTACHED_PASSWORD), ([, value = ""]) => value)
    .filter((value) =>
      value.length >= SHORTEST_ALONE && /[a-z]/i.test(value) && /\d/.test(value) &&
      isOpaque(value) && !EXPANSION.test(value)
    );
  return [
    ...assigned,
    ...inUrls,
    ...logins,
    ...attached,
    ...keysAmong(words.filter((word) => !EXPANSION.test(word))),
  ];
}

/** Whether a command line holds what can only be a key, and no name or stand-in for one. */
export function holdsKey(words: readonly string[]): boolean {
  return keysAmong(words).length > 0;
}

function keysAmong(words: readonly string[]): string[] {
  return words.flatMap((word, index) => {
    const [, name = "", value = ""] = /^([\w.-]+)=["']?(.*?)["']?$/s.exec(word) ?? [];
    const flag = word.startsWith("-") ? "" : /^-[\w-]+$/.exec(words[index - 1] ?? "")?.[0] ?? "";
    return [...secretsOfVariable(name, value), ...secretsOfVariable(flag, word)].filter((secret) =>
      secret.length >= LONG && !VARIABLE_NAME.test(secret) &&
      !secret.split(/[\W_]/).every((part) => WORD.test(part))
    );
  });
}

function wholeValue(name: string, value: string): string[] {
  if (WHOLE_KEY.test(value) && isOpaque(value)) return [value];
  if (SECRET_UNDER_ANY_NAME.test(value)) return [value];
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase().replace(/[\W\d_]+/g, "_");
  if (words.includes("webhook") && /^https:\/\/\S+\/[\w-]{20,}/.test(value)) return [value];
  if (ABOUT_A_SECRET.test(words) || isPath(value)) return [];
  const isNamedSecret = SURELY_SECRET.test(words);
  if (isNamedSecret && !BESIDE_A_SECRET.test(words)) return passwordOr(value, `${name}=${value}`);
  return (isNamedSecret || MAYBE_SECRET.test(words)) && value.length >= LONG && isOpaque(value)
    ? [value]
    : [];
}

function passwordOr(password: string, inContext: string): string[] {
  const isSetting = PLACEHOLDER.test(password) || /^\d{1,5}$/.test(password);
  if (isSetting || password.length < SHORTEST_BESIDE_NAME) return [];
  const isUnlikeAWord = password.length >= SHORTEST_ALONE && /[a-z]/i.test(password) &&
    /[^a-z_ .-]/i.test(password);
  return [password.length >= LONG || isUnlikeAWord ? password : inContext];
}

/** Not made of words, as `created_at` and `sessionId` are. */
function isOpaque(value: string): boolean {
  return value.startsWith("sk-") || !value.split(/[\s_.,:/#-]/).every((part) => WORD.test(part));
}

/** Base64 can start with a slash too, but it changes between cases and digits far more often. */
function isPath(value: string): boolean {
  const changes = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=[A-Z\d])|\d(?=[A-Za-z])/g)?.length ?? 0;
  return PATH.test(value) && !(/^[A-Za-z\d+/=]{16,}$/.test(value) && changes > value.length / 5);
}
