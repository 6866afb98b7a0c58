/**
 * Marks, finds and ends everything that one launch started. The CLIs put their commands in sessions
 * of their own, so no single handle reaches them all; `membersOf` lists the ways that do.
 */
import type { ChildProcess } from "node:child_process";
import process from "node:process";
import { orUndefined } from "../errors.ts";
import { sleep } from "./clock.ts";
import { windowsTool } from "./find-program.ts";
import type { Command } from "./launch.ts";
import { runTool } from "./run-tool.ts";
import { setLockLimit, withLockLimit } from "./lock-limit.ts";
import { type Environment, isWindows } from "./platform.ts";
import {
  CLOCK_SLACK_MS,
  lockLimitsOf,
  type Members,
  membersOf,
  newTreeIdentity,
  type TreeIdentity,
} from "./process-members.ts";
import { listProcesses, type ProcessRow } from "./process-table.ts";

/** No KEY or TOKEN in the name: codex hides such variables from its commands. */
export const MARK_VARIABLE = "HARNESS_SUBAGENT_MARK";
const GRACE_MS = 5000;
const KILL_MS = 3000;
const POLL_MS = 100;
const LISTING_TRIES = 3;

/**
 * What became of a process that was still there at the end. The launched one counts only if it
 * survived, or to stand for whatever it started if that is unknown.
 */
export interface Leftover {
  pid: number;
  name: string;
  /** `shared`: a server that was left on purpose. `unknown`: the processes could not be listed. */
  fate: "ended" | "shared" | "survived" | "unknown";
}

export class ProcessTree {
  #child: ChildProcess | undefined;
  /** The last list that could be had. */
  #members: Members = { own: [], shared: [] };

  /** No earlier process has launched anything with this mark, which makes a listing cheaper. */
  isNew: boolean;
  readonly identity: TreeIdentity;

  constructor(identity?: TreeIdentity, private readonly list = listProcesses) {
    this.identity = identity ?? newTreeIdentity();
    this.isNew = identity === undefined;
  }

  /** The environment with this tree's mark, which every descendant inherits. */
  marked(environment: Environment): Environment {
    return { ...environment, [MARK_VARIABLE]: this.identity.mark };
  }

  /** The command with the mark in its environment and, where `prlimit` can set it, as a limit. */
  markedCommand(command: Command): Promise<Command> {
    const marked = { ...command, env: this.marked(command.env) };
    return withLockLimit(marked, lockLimitsOf(this.identity).own);
  }

  adopt(child: ChildProcess, launchedAt: number, killsAtOnce = false): void {
    if (child.pid === undefined) return;
    const root = { pid: child.pid, from: launchedAt, until: Date.now() + CLOCK_SLACK_MS };
    this.identity.root = killsAtOnce ? Object.assign(root, { killsAtOnce }) : root;
    this.#child = child;
    child.on("exit", () => root.until = Date.now());
  }

  /** Looks the members up and remembers them. If the list fails, it forgets nothing. */
  async survey(): Promise<boolean> {
    const { identity } = this;
    const rows = await this.list(`${MARK_VARIABLE}=${identity.mark}`, {
      marksOnlyNewer: this.isNew,
    })
      .catch(() => undefined);
    if (identity.root && this.#liveChild()) identity.root.until = Date.now();
    if (!rows) return false;
    this.#members = membersOf(identity, rows, this.#child?.pid);
    identity.known = this.#members.own.map(({ pid, start }) => ({ pid, start }));
    const { own, shared } = lockLimitsOf(identity);
    for (const { pid, lockLimit } of this.#members.shared) {
      if (lockLimit === own) await setLockLimit(pid, shared);
    }
    return true;
  }

  /** SIGTERM, five seconds, SIGKILL. */
  async end(): Promise<Leftover[]> {
    const launched = this.identity.root?.pid;
    let alive = await this.#alive();
    const killAt = performance.now() + GRACE_MS;
    const asked = new Map<number, string>();
    if (isWindows) await this.#killOnWindows();
    else if (this.identity.root?.killsAtOnce) {
      const leader = alive.processes.find(({ pid }) => Math.abs(pid) === launched);
      if (leader) orUndefined(() => process.kill(-Math.abs(leader.pid), "SIGKILL"));
    }
    while (alive.processes.length > 0 && performance.now() < killAt + KILL_MS) {
      const force = performance.now() >= killAt;
      for (const { pid, name } of alive.processes.filter(({ pid }) => force || !asked.has(pid))) {
        asked.set(pid, name);
        orUndefined(() => process.kill(pid, force ? "SIGKILL" : "SIGTERM"));
      }
      await sleep(POLL_MS);
      alive = await this.#alive();
    }
    this.#child = undefined;
    this.identity.root = null;

    const fates = new Map<number, Leftover>();
    const note = (processes: Named[], fate: Leftover["fate"]): void =>
      processes.forEach(({ pid, name }) =>
        fates.set(Math.abs(pid), { pid: Math.abs(pid), name, fate })
      );
    note(Array.from(asked, ([pid, name]) => ({ pid, name })), "ended");
    if (!alive.isListed) note(this.#remembered(), "unknown");
    if (launched !== undefined) {
      if (alive.isListed) fates.delete(launched);
      else note([{ pid: launched, name: "" }], "unknown");
    }
    note(alive.processes, "survived");
    note(this.#members.shared, "shared");
    return [...fates.values()];
  }

  /**
   * Without a list only the child and its process group are certain: any other pid may be someone
   * else's by now. A group is named by its leader's negated pid, as `kill` takes it.
   */
  async #alive(): Promise<{ processes: Named[]; isListed: boolean }> {
    let isListed = await this.survey();
    for (let tries = 1; !isListed && tries < LISTING_TRIES; tries++) {
      await sleep(POLL_MS);
      isListed = await this.survey();
    }
    const listed = isListed ? this.#members.own : [];
    const pid = (isListed ? undefined : this.#liveGroup()) ?? this.#liveChild();
    const isMissing = pid !== undefined && !listed.some((row) => row.pid === pid);
    return { processes: isMissing ? [{ pid, name: "" }, ...listed] : listed, isListed };
  }

  /** The system reuses no pid while a group has it as its id. */
  #liveGroup(): number | undefined {
    const pid = this.#child?.pid;
    if (isWindows || pid === undefined) return undefined;
    return orUndefined(() => process.kill(-pid, 0)) ? -pid : undefined;
  }

  #remembered(): Named[] {
    const names = new Map(this.#members.own.map(({ pid, name }) => [pid, name]));
    return this.identity.known.map(({ pid }) => ({ pid, name: names.get(pid) ?? "" }));
  }

  #liveChild(): number | undefined {
    const child = this.#child;
    return child?.exitCode === null && child.signalCode === null ? child.pid : undefined;
  }

  async #killOnWindows(): Promise<void> {
    const pid = this.#liveChild();
    if (pid === undefined) return;
    const args = ["/pid", String(pid), "/t", "/f"];
    const taskkill = { program: windowsTool("taskkill.exe"), args, env: { ...process.env } };
    await runTool(taskkill, GRACE_MS).catch(() => {});
  }
}

type Named = Pick<ProcessRow, "pid" | "name">;
