/** Runs git. A repository's config can name programs, so callers choose whose config applies. */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import { findProgram } from "../../system/find-program.ts";
import { type Finished, runTool } from "../../system/run-tool.ts";
import { type Environment, variable, withForwardSlashes } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";
import { MINUTE } from "../../text/duration.ts";

/** A pipe planted as `.gitignore` would block a listing for ever. */
const LIST_TIMEOUT_MS = 2 * MINUTE;
const LISTINGS = ["ls-files", "rev-list", "rev-parse", "config", "check-ignore", "check-attr"];
/** Enough to hash or check out a huge tree. */
const TIMEOUT_MS = 20 * MINUTE;
const NO_PROGRAMS = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "gc.auto=0"];

const foundOnPath = new Map<string | undefined, string | undefined>();

/** Found once for each PATH, before a child could put another one there. */
export function findGit(env: Environment): string | undefined {
  const path = variable(env, "PATH");
  if (!foundOnPath.get(path)) foundOnPath.set(path, findProgram("git", env));
  return foundOnPath.get(path);
}

class GitError extends Error {
  constructor([action]: string[], { code, stderr }: Finished) {
    const lines = stderr.split("\n").filter(Boolean);
    const isFull = /No space left|quota exceeded|unable to write|out of disk/i.test(stderr);
    const reason = lines.find((line) => /^(fatal|error):/.test(line)) ?? lines.at(-1) ??
      (code === null ? "no answer in time" : `exit code ${code}`);
    const words = oneLine(reason.replace(/^(fatal|error): /, ""), 400);
    super(`git ${action} failed: ${words}${isFull ? " (most likely the disk is full)" : ""}`);
  }
}

type Input = string | Uint8Array;

export class Git {
  private constructor(
    readonly cwd: string,
    private readonly env: Environment,
    private readonly settings: readonly string[],
  ) {}

  /** With the config of the user and of the repository at `cwd`: only for commands that read. */
  static at(cwd: string, env: Environment): Git {
    // A caller inside a git hook has GIT_DIR and GIT_INDEX_FILE set for another repository.
    const inherited = Object.entries(env)
      .filter(([name]) => !/^GIT_(?!CONFIG_|EXEC_PATH)/i.test(name));
    return new Git(cwd, {
      ...Object.fromEntries(inherited),
      LC_ALL: "C",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_NO_LAZY_FETCH: "1",
      GIT_ALLOW_PROTOCOL: "none",
      GIT_TERMINAL_PROMPT: "0",
    }, []);
  }

  /** The same git with more variables and settings. */
  with(env: Environment, settings: readonly string[] = []): Git {
    return new Git(this.cwd, { ...this.env, ...env }, [...this.settings, ...settings]);
  }

  /** The same git directory, with the files of another folder. */
  on(workTree: string): Git {
    return new Git(workTree, { ...this.env, GIT_WORK_TREE: workTree }, this.settings);
  }

  /** The same git directory, which can also read the objects in another folder. */
  borrowing(objects: string): Git {
    // Quoted, since the path may have a colon.
    const quoted = JSON.stringify(withForwardSlashes(objects));
    return this.with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted });
  }

  /** Throws unless the exit code is at most `highestCode`. */
  async finish(args: string[], input?: Input, highestCode = 0): Promise<Finished> {
    const finished = await this.#start(args, input);
    if (finished.code === null || finished.code > highestCode) throw new GitError(args, finished);
    return finished;
  }

  /** The output, or `undefined` as soon as it passes the limit. */
  async readUpTo(args: string[], limit: number): Promise<Buffer | undefined> {
    const finished = await this.#start(args, undefined, limit);
    if (finished.stdout.length > limit) return undefined;
    if (finished.code !== 0) throw new GitError(args, finished);
    return finished.stdout;
  }

  async run(args: string[], input?: Input): Promise<Buffer> {
    return (await this.finish(args, input)).stdout;
  }

  async line(args: string[], input?: Input): Promise<string> {
    return (await this.run(args, input)).toString().trim();
  }

  /** For commands given `-z`. */
  async list(args: string[], input?: Input): Promise<string[]> {
    return recordsOf(await this.run(args, input));
  }

  #start(args: string[], input?: Input, mostBytes?: number): Promise<Finished> {
    const { cwd, env } = this;
    const program = findGit(env);
    if (program === undefined) throw new Error("git is not installed");
    if (!fs.existsSync(cwd)) throw new Error(`${cwd} is gone`);
    const settings = [...this.settings, ...NO_PROGRAMS].flatMap((setting) => ["-c", setting]);
    const timeoutMs = LISTINGS.includes(args[0] ?? "") ? LIST_TIMEOUT_MS : TIMEOUT_MS;
    return runTool(
      { program, args: [...settings, ...args], cwd, env, input },
      timeoutMs,
      mostBytes,
    );
  }
}

/** Latin-1 keeps the bytes of names. */
export function recordsOf(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}
