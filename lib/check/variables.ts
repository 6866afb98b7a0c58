/** Leads the variables that point into the project into its copy. */
import { delimiter, isAbsolute } from "node:path";
import type { Environment } from "../system/platform.ts";
import { type Copy, counterpartOf, mentionsOf, type Stays } from "./copy.ts";

/** They say where the user's own files and our state are, or where a shell has been. */
const NOT_THE_PROJECTS =
  /^(HOME|USERPROFILE|(LOCAL)?APPDATA|TMPDIR|TE?MP|(OLD)?PWD|INIT_CWD|_|(XDG|HARNESS_SUBAGENT|DIRENV)_.*)$/i;

export interface Redirected {
  env: Environment;
  /** The variables that still lead into the project, because the copy lacks their path. */
  unchanged: string[];
}

export function redirectVariables(env: Environment, copy: Copy, stays: Stays): Redirected {
  const unchanged = new Set<string>();
  const entries = Object.entries(env).map(([name, value]) => {
    if (!value || NOT_THE_PROJECTS.test(name)) return [name, value];
    const redirect = (path: string): string => {
      const counterpart = counterpartOf(copy, path);
      if (counterpart === undefined) return path;
      if (!stays(path, counterpart)) return counterpart + (/[\\/]$/.exec(path)?.[0] ?? "");
      unchanged.add(name);
      return path;
    };
    const parts = value.split(delimiter).map((part) => redirectPart(part, copy, redirect));
    return [name, parts.join(delimiter)];
  });
  return { env: Object.fromEntries(entries), unchanged: [...unchanged] };
}

/** A part is one path, or a text with paths in it, such as a URL or a program's options. */
function redirectPart(part: string, copy: Copy, redirect: (path: string) => string): string {
  const isOnePath = isAbsolute(part) && !/^\/\/|[?,;]| [-/]/.test(part.replace(copy.from, ""));
  if (isOnePath) return redirect(part).replace(/([\\/])\1$/, "$1");
  const { source, flags } = mentionsOf(copy.from);
  return part.replace(new RegExp(`${source}[^\\s"',;?#]*`, flags), redirect);
}
