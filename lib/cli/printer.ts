/** Renders replies for a shell. Results go to stdout, and all else to stderr. */
import type { Buffer } from "node:buffer";
import { resolve as resolvePath } from "node:path";
import type { Given } from "../commands/command.ts";
import { CommandError, EXIT, explain, orUndefined } from "../errors.ts";
import type { Spelling } from "../message.ts";
import { type Line, type Lines, renderLines, SHELL } from "../reply/lines.ts";
import type { Reply } from "../reply/reply.ts";
import { resolve } from "../request/resolve.ts";
import { readSettings } from "../request/settings.ts";
import { realPath } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { printable } from "../text/display.ts";
import { exactDuration, MINUTE } from "../text/duration.ts";
import { formatJson } from "../text/json.ts";
import { PRODUCT } from "../version.ts";
import { colouredPatch } from "./colour.ts";
import { Progress } from "./progress.ts";
import type { Terminal } from "./terminal.ts";

const USUAL_WAIT_MS = 8 * MINUTE;
/** Without `--wait`, the time limit of an agent's shell would cut these short. */
const COMMANDS_THAT_WAIT = ["spawn", "resume", "wait"];

export class Printer {
  readonly progress: Progress;
  /** The call's options, once they are read. */
  call: Given = {};
  #project: string | undefined;

  constructor(private readonly terminal: Terminal, private readonly host: () => Host) {
    this.progress = new Progress(terminal.stderr, host);
  }

  note(line: Line): void {
    if (!line) return;
    this.progress.clear();
    this.terminal.stderr.print(this.#render([line]));
  }

  /** Resolves to the exit code. */
  async reply(reply: Reply): Promise<number> {
    const { stdout } = this.terminal;
    this.#project = reply.project;
    const text = this.call.json ? jsonOf(reply.json) : this.#render(reply.lines ?? []);
    if (text !== "") stdout.print(text);
    if (reply.patch) await stdout.write(this.#shown(reply.patch));
    for await (const line of reply.stream ?? []) stdout.print(line);
    if ("error" in reply) return this.error(reply.error);
    return reply.exitCode || (reply.failed ? EXIT.failed : EXIT.ok);
  }

  /** Returns the exit code. */
  error(error: unknown): number {
    this.terminal.stderr.print(`${PRODUCT}: ${this.#render([explain(error)])}`);
    return error instanceof CommandError ? error.exitCode : EXIT.failed;
  }

  #render(lines: Lines): string {
    const suggestion: Spelling["suggestion"] = (given) => {
      if (!COMMANDS_THAT_WAIT.includes(given.command)) return SHELL.suggestion(given);
      const wait = given.options.wait ?? exactDuration(this.#waitMs() || USUAL_WAIT_MS);
      return SHELL.suggestion({ ...given, options: { ...given.options, wait } });
    };
    return renderLines(lines, { ...SHELL, suggestion });
  }

  /** The call's own wait, or that of the settings. A fault in them is for a launch to name. */
  #waitMs(): number | undefined {
    const { wait, project = "." } = this.call;
    if (typeof wait === "number" && wait > 0) return wait;
    return orUndefined(() => {
      const { env, cwd } = this.host();
      const folder = this.#project ?? realPath(resolvePath(cwd, String(project)));
      return resolve({}, { layers: readSettings(env).layersFor(folder), isInGit: false }).values
        .wait;
    });
  }

  /** A pipe or a file gets the exact bytes. A terminal gets no escape that they may hold. */
  #shown(patch: Buffer): string | Buffer {
    if (!this.terminal.stdout.screen()) return patch;
    const { NO_COLOR, TERM } = this.host().env;
    const text = printable(patch.toString());
    return NO_COLOR || TERM === "dumb" ? text : colouredPatch(text);
  }
}

/** JSON escapes the C0 controls but not the C1 ones, which terminals obey as well. */
function jsonOf(value: unknown): string {
  const escape = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  return formatJson(value).replace(/[\x7f-\x9f]/g, escape);
}
