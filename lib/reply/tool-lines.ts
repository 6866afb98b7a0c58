/** What only the caller of a tool needs: it cannot open files, and its client hides keys. */
import type { RunResult } from "../capture/result.ts";
import { FILE } from "../capture/run-directory.ts";
import { say, suggest } from "../message.ts";
import { findAdapter } from "../registry/clis.ts";
import type { Environment } from "../system/platform.ts";
import type { Lines } from "./lines.ts";

export function toolLines(results: readonly RunResult[], env: Environment): Lines {
  const refused = results.filter(({ outcome }) => outcome === "auth").map(({ backend }) => backend);
  return [...results.flatMap(moreToRead), ...withheldKeys(env, refused)];
}

function moreToRead({ id, report, verify, setup }: RunResult): Lines {
  return [
    report && !report.is_whole && FILE.answer,
    verify?.exit_code && FILE.verifyLog,
    setup?.exit_code && FILE.setupLog,
  ].map((file) => file ? say`to read ${file}: ${suggest("status", id, { file })}` : null);
}

/** For CLIs whose login failed. Some clients start a server with next to no environment. */
export function withheldKeys(env: Environment, clis: string[]): Lines {
  return [...new Set(clis)].map((cli) => {
    const names = findAdapter(cli)?.keyVariables ?? [];
    const [name = "NAME"] = names;
    return !names.some((each) => env[each]?.trim()) &&
      `keys: if ${cli} logs in with a variable such as ${name}, your client has withheld it. ` +
        `Ask the user to add to this server's settings: env_vars = ["${name}"] in codex, or ` +
        `"env": {"${name}": "$${name}"} in gemini.`;
  });
}
