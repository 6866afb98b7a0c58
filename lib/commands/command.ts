/** What a command declares, and what it gets from the transport that calls it. */
import type { Readable } from "node:stream";
import type { Caller } from "../operations/caller.ts";
import type { ModuleName } from "../permissions.ts";
import type { Line } from "../reply/lines.ts";
import type { Reply } from "../reply/reply.ts";
import { flag, list, type Options, value, type Values } from "../request/option.ts";
import type { Host } from "../system/host.ts";

export type Interruptible = Caller & { signal: AbortSignal };

export interface Context {
  host: Host;
  reader: "terminal" | "pipe" | "tool";
  /** The terminal's width. */
  columns?: number;
  caller: Caller;
  /** `caller`, with a signal that an interruption aborts where it would have ended the process. */
  interruptible(): Interruptible;
  /** So that `nohup` works. */
  ignoreHangUps(): void;
  /** Says something beside the result: at once on stderr, or at the end of a tool's reply. */
  note(line: Line): void;
  /** A tool has none. */
  stdin?(): Readable & { isTTY?: boolean };
  /** How long a tool call may still wait for runs, in milliseconds. A shell has no limit. */
  timeLeft?(): number;
}

type Arguments<A extends Options, O extends Options, Needed extends keyof A> =
  & Values<A & O>
  & Required<Pick<Values<A>, Needed>>;

interface Definition<A extends Options, O extends Options, Needed extends keyof A> {
  name: string;
  /** For the list of commands. */
  purpose: string;
  about: string;
  /** For the tool's description, where `about` would mislead or be too long. */
  toolAbout?: string;
  examples: string[];
  /** In their order on a command line. A list takes all that are left. */
  operands?: A;
  required?: Needed[];
  options?: O;
  /** Whether it is a tool too. Clients run one that only `looks` without asking. */
  tool?: "looks" | "acts";
  /** The modules whose permissions it keeps. */
  needs: ModuleName[] | ((values: Values<O>) => ModuleName[]);
  run(values: Arguments<A, O, Needed>, context: Context): Promise<Reply> | Reply;
}

export type Given = Record<string, unknown>;

export interface Command extends Omit<Definition<Options, Options, string>, "needs" | "run"> {
  operands: Options;
  required: string[];
  options: Options;
  needs(values: Given): ModuleName[];
  /** `values` have been read by the command's own options. */
  run(values: Given, context: Context): Promise<Reply> | Reply;
}

type None = Record<never, never>;

export function defineCommand<
  A extends Options = None,
  O extends Options = None,
  Needed extends keyof A & string = never,
>({ needs, run, ...rest }: Definition<A, O, Needed>): Command {
  return {
    operands: {},
    required: [],
    options: {},
    ...rest,
    needs: (values) => Array.isArray(needs) ? needs : needs(values as Values<O>),
    run: (values, context) => run(values as Arguments<A, O, Needed>, context),
  };
}

export const RUN = { ...value("RUN", `the run's id, or "last"`), completes: "runs" } as const;
export const RUNS = { ...list("RUN", "the runs' ids"), completes: "runs" } as const;
export const CLIS = { ...list("CLI", "only these CLIs"), completes: "clis" } as const;
export const JSON_OPTION = { ...flag("print the result as JSON"), only: "shell" } as const;
