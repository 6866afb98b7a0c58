/** Runs git. A repository's config can name programs, so callers choose whose config applies. */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import process from "node:process";
import { once } from "../once.ts";
import { findProgram } from "../system/find-program.ts";
import { runTool } from "../system/launch.ts";
import type { Environment } from "../system/platform.ts";
import { lastLines } from "../text/display.ts";
import { MINUTE } from "../text/duration.ts";

/** A pipe planted as `.gitignore` would block a listing for ever. */
const LIST_TIMEOUT_MS = MINUTE;
/** Enough to hash a huge tree. */
const TIMEOUT_MS = 5 * MINUTE;
const NO_PROGRAMS = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "gc.auto=0"];

/** Found once, before a child could put another one on the PATH. */
export const findGit = once(() => findProgram("git"));

/** A caller inside a git hook has GIT_DIR and GIT_INDEX_FILE set for another repository. */
const baseEnvironment = once((): Environment => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_|EXEC_PATH)/i.test(name)),
  ),
  LC_ALL: "C",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_LAZY_FETCH: "1",
  GIT_TERMINAL_PROMPT: "0",
}));

export class GitError extends Error {
  constructor(action: string, readonly stderr: string) {
    super(`git ${action} failed: ${lastLines(stderr, 3) || "no answer in time"}`);
  }
}

export class Git {
  constructor(
    readonly cwd: string,
    private readonly environment: Environment = {},
    private readonly settings: readonly string[] = [],
  ) {}

  /** The same git with more variables, and perhaps in another directory. */
  with(environment: Environment, cwd = this.cwd): Git {
    return new Git(cwd, { ...this.environment, ...environment }, this.settings);
  }

  async run(args: string[], input?: string | Uint8Array): Promise<Buffer> {
    const program = findGit();
    if (program === undefined) throw new Error("git is not installed");
    if (!fs.existsSync(this.cwd)) throw new Error(`${this.cwd} is gone`);
    const settings = [...this.settings, ...NO_PROGRAMS].flatMap((setting) => ["-c", setting]);
    const env = { ...baseEnvironment(), ...this.environment };
    const command = { program, args: [...settings, ...args], cwd: this.cwd, env, input };
    const timeoutMs = args[0] === "ls-files" ? LIST_TIMEOUT_MS : TIMEOUT_MS;
    const { code, stdout, stderr } = await runTool(command, timeoutMs);
    if (code !== 0) throw new GitError(args[0] ?? "", stderr);
    return stdout;
  }

  async line(args: string[], input?: string): Promise<string> {
    return (await this.run(args, input)).toString().trim();
  }

  /** For commands given `-z`. Latin-1 keeps the bytes of names that go back to git. */
  async list(args: string[], encoding: "utf8" | "latin1" = "utf8"): Promise<string[]> {
    return (await this.run(args)).toString(encoding).split("\0").slice(0, -1);
  }
}
