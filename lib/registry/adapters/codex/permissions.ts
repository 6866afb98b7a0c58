/**
 * codex's sandbox for a run. The flags that choose one replace the user's permission profile, and
 * with it their bans on reading. Where there is a profile, ours is therefore made from it.
 */
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { orUndefined } from "../../../errors.ts";
import { PRODUCT } from "../../../version.ts";
import type { Environment, LaunchRequest, User } from "../../adapter.ts";
import { isTable, mergeSettings, type Settings } from "../../settings.ts";
import { flagsIn } from "../../user-args.ts";

const PROFILE_DEPTH = 20;

export function ownFolder(home: string, { CODEX_HOME }: Environment): string {
  return CODEX_HOME ?? join(home, ".codex");
}

export function sandboxArgs(request: LaunchRequest): string[] {
  const { readOnly, projectFolders, user } = request;
  const own = ownSettings(request);
  const project = projectFolders
    .map((folder) => parsed(user.files.text(join(folder, ".codex", "config.toml"))));
  // codex may not trust the project, so only its bans are taken.
  const bans = mapAccess(
    profileIn(mergeSettings(own, ...project)).filesystem,
    (access) => ["deny", "none"].includes(access) ? access : undefined,
  );
  const { base, filesystem, isCustom } = profileIn(own);
  const hasBans = Object.keys(bans).length > 0;
  if (!isCustom && !hasBans && !(readOnly && own.default_permissions)) {
    return readOnly ? ["-s", "read-only"] : ["--approve-for-me"];
  }
  const readable = mapAccess(filesystem, (access) => access === "write" ? "read" : access);
  const profile = readOnly
    // A profile with no base allows only the paths that it lists.
    ? {
      ...(base || !isCustom ? { extends: ":read-only" } : {}),
      filesystem: mergeSettings(readable, bans),
    }
    : { extends: isCustom ? own.default_permissions : ":workspace", filesystem: bans };
  return [
    `permissions.${PRODUCT}=${inlineToml(profile)}`,
    `default_permissions="${PRODUCT}"`,
    ...(readOnly ? [] : ['approvals_reviewer="auto_review"', 'approval_policy="on-request"']),
  ].flatMap((setting) => ["-c", setting]);
}

/** A copy is trusted as its project is, or codex would not load the rules in it. */
export function trustArgs(request: LaunchRequest): string[] {
  const { cwd, projectFolders } = request;
  const { projects } = ownSettings(request);
  if (cwd === projectFolders.at(-1) || !isTable(projects)) return [];
  const trust = projectFolders.map((folder) => projects[folder]).findLast(isTable);
  if (trust?.trust_level !== "trusted") return [];
  const root = join(cwd, ...projectFolders.slice(1).map(() => ".."));
  return ["-c", `projects=${inlineToml({ [root]: { trust_level: "trusted" } })}`];
}

function parsed(toml: string): Settings {
  return orUndefined(() => parseToml(toml)) ?? {};
}

/** The user's file, then the profile and the overrides that their arguments name. */
function ownSettings({ user, userArgs }: LaunchRequest): Settings {
  const layers = flagsIn(userArgs).map(({ name, values: [value = ""] }) => {
    if (name === "-p" || name === "--profile") {
      const file = join(ownFolder(user.home, user.environment), `${value}.config.toml`);
      return parsed(user.files.text(file));
    }
    if (name !== "-c" && name !== "--config") return {};
    // codex takes a value that is not TOML for a string.
    const asText = value.replace(/=(.*)/s, (_, text) => `=${JSON.stringify(text)}`);
    return { ...parsed(asText), ...parsed(value) };
  });
  return mergeSettings(parsed(user.settings), ...layers);
}

/** The chosen profile with all that it extends. `base` is the built-in one at the end of those. */
function profileIn(settings: Settings): { base?: string; filesystem: Settings; isCustom: boolean } {
  const profiles = isTable(settings.permissions) ? settings.permissions : {};
  const layers: Settings[] = [];
  let name = settings.default_permissions;
  while (typeof name === "string" && layers.length < PROFILE_DEPTH) {
    const profile = profiles[name];
    if (!isTable(profile)) break;
    layers.unshift(isTable(profile.filesystem) ? profile.filesystem : {});
    name = profile.extends;
  }
  const base = typeof name === "string" ? name : undefined;
  return { base, filesystem: mergeSettings(...layers), isCustom: layers.length > 0 };
}

/** Changes each path's access, at any depth. `undefined` takes the path out. */
function mapAccess(paths: Settings, change: (access: string) => string | undefined): Settings {
  return Object.fromEntries(
    Object.entries(paths).flatMap(([path, access]) => {
      const changed = isTable(access)
        ? mapAccess(access, change)
        : typeof access === "string"
        ? change(access)
        : access;
      const isEmpty = changed === undefined ||
        (isTable(changed) && Object.keys(changed).length === 0);
      return isEmpty ? [] : [[path, changed]];
    }),
  );
}

function inlineToml(value: unknown): string {
  if (!isTable(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, each]) =>
    `${JSON.stringify(key)}=${inlineToml(each)}`
  );
  return `{${pairs.join()}}`;
}

const READS =
  /["'](?:\S*\/)?(?:cat|head|tail|less|more|sed|awk|grep|rg|find|ls|nl|strings|xxd|od|base64|jq|env|printenv|show|log|diff)["']/;

/**
 * codex takes all of the user's rules for commands or none, and runs what they allow outside its
 * sandbox. A read-only run therefore takes them only if one forbids a command that reads.
 */
export function rulesIn(
  { home, environment, files }: User,
  project: string,
): { forbidsReading: boolean; allows: boolean } {
  const rules = [ownFolder(home, environment), join(project, ".codex")]
    .map((folder) => join(folder, "rules"))
    .flatMap((folder) => files.names(folder).map((name) => files.text(join(folder, name))))
    .flatMap((text) => text.split(/\bprefix_rule\s*\(/).slice(1));
  const forbids = (rule: string): boolean => /decision\s*=\s*["'](forbidden|prompt)/.test(rule);
  return {
    forbidsReading: rules.some((rule) => forbids(rule) && READS.test(rule)),
    allows: !rules.every(forbids),
  };
}
