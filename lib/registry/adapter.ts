/** What the rest of the program may know about a CLI. An adapter starts and writes nothing. */
import type { Text } from "../message.ts";
import type { Turn } from "./acp-bridge.ts";
import type { ChildEvent } from "./events.ts";
import type { CliName, Model } from "./model.ts";
import type { QuotaQuestion } from "./quota.ts";

export type Environment = Record<string, string | undefined>;

/** An adapter's view of the disk. What is missing or unreadable reads as empty. */
export interface Files {
  text(path: string): string;
  names(folder: string): string[];
  exists(path: string): boolean;
  /** The path without links. */
  realPath(path: string): string | undefined;
}

/** The user's side of a launch. */
export interface User {
  home: string;
  environment: Environment;
  /** The text of `Adapter.settingsFile`. */
  settings: string;
  files: Files;
}

export interface LaunchRequest {
  user: User;
  prompt: string;
  promptFile: string;
  cwd: string;
  /** The user's project and the folders above it in its repository, the outermost first. */
  projectFolders: readonly string[];
  /** Where the report goes; the child must be able to write there. */
  runDirectory: string;
  /** Where the CLI may keep a log for `Adapter.logErrors` or `TurnReader.log`. */
  logFile: string;
  /** Where `Invocation.policy` is written. */
  policyFile: string;
  model: string | null;
  effort: string | null;
  images: readonly string[];
  /** Folders outside the project: to read in a read-only run, and else to write in too. */
  addDirs: readonly string[];
  /** Let it search the web and fetch pages. */
  web: boolean;
  readOnly: boolean;
  /** 0 for no limit. */
  timeoutMs: number;
  /** What the turn may still cost, if there is a cap. */
  usdLeft?: number | null;
  /** The session to resume, or the id for a new one if the adapter `preassignsSession`. */
  sessionId: string | null;
  resuming: boolean;
  /** From `[clis.NAME] args` in the settings; in a read-only run, those that it keeps. */
  userArgs: readonly string[];
  /** What `Adapter.readOnlyCheck` found that this launch needs. */
  readOnlyArgs?: readonly string[];
  /** Use the next narrower permission mode, since the CLI refused the usual one. */
  fallback?: boolean;
}

export interface Invocation {
  args: string[];
  input?: string;
  /** For a CLI that takes its permissions from a file. */
  policy?: string;
  /** On top of `Adapter.environment`. */
  environment?: Environment;
  /** What the parent must know of a turn that is launched so. */
  warning?: string;
  /** For an ACP agent: our bridge starts it, and holds this turn with it. */
  bridgedTurn?: Turn;
}

export interface Question<Answer> extends Invocation {
  /** For a CLI that quits when its input ends: it is kept open until stdout has the answer. */
  isAnswered?(stdout: string): boolean;
  read(reply: { code: number | null; stdout: string; stderr: string }): Answer;
}

/** Reads one launch's output, in order. It may keep state. */
export interface TurnReader {
  /** What one parsed stdout line means; `undefined` if it is not one of the CLI's events. */
  event(line: unknown): ChildEvent[] | undefined;
  /** For what the CLI says only on stderr and that cannot wait for its exit. */
  stderr?(line: string): ChildEvent[];
  /** Whether the line that `stderr` has just read is log output, which is not kept. */
  isChatter?(line: string): boolean;
  /** What one parsed line means that this turn has added to `Adapter.sessionFile`. */
  sessionRecord?(record: unknown): ChildEvent[];
  /** The same for a sub-agent's file, which is read from its start, after the session's own. */
  subAgentRecord?(record: unknown): ChildEvent[];
  /** What the end of `LaunchRequest.logFile` shows, once the CLI has exited. */
  log?(text: string): ChildEvent[];
  /** What is left to say once the output has ended. */
  finish?(): ChildEvent[];
}

/** How a read-only run stands under the user's own settings. */
export interface ReadOnlySetup {
  args: string[];
  /** What the CLI would start that could write, and that no flag turns off. */
  gap?: string;
}

/** Where the user may keep programs that the CLI runs by itself, and that no flag turns off. */
export interface AddOn {
  kind: string;
  /** A folder with anything in it, or else a file whose text has `pattern`. */
  path: string;
  pattern?: RegExp;
}

export interface Adapter {
  name: CliName;
  binary: string;
  /** Set for an ACP agent from the settings, which alone knows its models and efforts. */
  agentCommand?: string[];
  /** Other names that `--backend` accepts, in lower case without spaces. */
  aliases: string[];
  /** How the vendor's model ids begin. Absent if the CLI serves other vendors' models too. */
  ownModels?: RegExp;
  /** An id that begins so means this CLI, even if no table lists it. */
  claimsUnlistedIds?: boolean;
  /** Its own id for what the user said; `named` is the model, if that was a name. It may refuse. */
  spellModel?(spoken: string, named: Model | undefined): string;
  /** The model that we name if the user names none, because the CLI's own choice is unsafe. */
  defaultModel?: string;
  /** Asked when no model is named: why the CLI must not choose one by itself, if so. */
  defaultModelCheck?(user: User): Question<Text | undefined>;
  /** Why this model must not be used, if so. */
  objectionTo?(model: string): string | undefined;
  /** For models that the table does not list. */
  efforts: string[];
  /** For a CLI whose efforts go with its model ids; `listed` is its catalogue. It may refuse. */
  modelWithEffort?(model: string, effort: string, listed: readonly Model[]): string;

  sessionKey: "session_id" | "thread_id" | "conversation_id";
  preassignsSession: boolean;
  /** It drops a prompt that got no answer, and with the first one the whole session. */
  forgetsUnansweredPrompts?: boolean;
  /** On SIGTERM it would take the turn out of its session. */
  killsAtOnce?: boolean;
  /** Whether it honours `images`, `addDirs` and `web`. */
  takesImages?: boolean;
  takesFolders?: boolean;
  takesWeb?: boolean;
  /** It can open an image only in the project or in the run's directory. */
  needsImageCopies?: boolean;
  /** `unproven` modes are backed up by a throwaway worktree; `copy` has nothing else. */
  readOnlyMode: "holds" | "unproven" | "copy" | "none";
  /** Asked in the project before a read-only run. It must start no hook and no server. */
  readOnlyCheck?(project: string, userArgs: readonly string[], user: User): Question<ReadOnlySetup>;
  /**
   * The user's arguments that a read-only run keeps: those that choose the provider, limit spending
   * or forbid something. It is matched against a flag and its values, with spaces between.
   */
  readOnlyKeeps?: RegExp;
  /** Whether a read-only child can run commands that only read. */
  hasReadOnlyShell?(readOnlyArgs: readonly string[]): boolean;
  addOns?(user: User): AddOn[];
  /** The CLI does not load AGENTS.md or CLAUDE.md in a folder that it does not trust. */
  skipsInstructions?: boolean | "when-read-only";
  /** The CLI cannot write outside the project, so its report is collected from there. */
  reportsInProject?: boolean;
  /** Empty folders that the CLI leaves in the project when it is stopped. */
  litter?: string[];
  /** It leaves them after an exit of its own too. */
  alwaysLitters?: boolean;
  /** A file that it puts in the repository's `.git` as it starts, and can do without. */
  gitLitter?: string;

  /** Variables that this CLI sets for its commands, or that its host application sets for it. */
  droppedVariables: string[];
  /** Added for this CLI; `undefined` removes a variable. */
  environment?: Environment;
  /** The variables that choose its home, account and provider. A final `*` matches any ending. */
  accountVariables: string[];
  /** The variables that hold its own login, if not just `keyVariables`. */
  loginKeys?(user: User): string[];
  /** The user's settings file, whose text `pinnedModel` and `isLoginIn` get. */
  settingsFile?(home: string, environment: Environment): string;
  /** A project's own settings files, the weakest first. `root` is that of its repository. */
  projectSettingsFiles?(project: string, root: string): string[];
  /** Its files and folders in a project that can hold a ban or a provider. A copy needs them. */
  projectFiles?: string[];
  /** The id that the user has set for this spoken name, if any. Later `settings` win. */
  pinnedModel?(spoken: string, settings: string[], environment: Environment): string | undefined;

  invocation(request: LaunchRequest): Invocation;
  /** The arguments that open a session in the CLI's own interface, from the session's folder. */
  interactiveArgs?(sessionId: string): string[];
  reader(): TurnReader;
  /** The lines of `logFile` that explain an empty answer. */
  logErrors?: RegExp;
  /** The file to which the CLI appends a session's records, one JSON value a line, if it exists. */
  sessionFile?(user: User, sessionId: string): string | undefined;
  /** Files that may be its sub-agents'. Those that are begin by naming the session. */
  subAgentFiles?(user: User, sessionId: string, effort: string | null): string[];
  /** Where the CLI keeps logs of its own, which may hold the cause of a silent failure. */
  logFolder?(user: User): string;
  /** What it prints when it could not start because another of its kind was starting. */
  busyPattern?: RegExp;
  /** It shows each request's tokens while a turn runs, so a cap can stop it in time. */
  hasLiveUsage?: boolean;
  /** It knows its own prices, and stops by itself at `LaunchRequest.usdLeft`. */
  keepsUsdCap?: boolean;

  /** It can take many seconds to answer any question. */
  startsSlowly?: boolean;
  loginCommand: string;
  /** Any of these in the environment is a login. */
  keyVariables: string[];
  /** Whether the settings choose a provider that `loginCheck` overlooks, and that has its key. */
  isLoginIn?(settings: string, environment: Environment): boolean;
  /** In place of `--version`. `fix` is followed by what it did instead of answering. */
  versionCheck?: Question<string | undefined> & { fix: string };
  /** `undefined` where the reply shows neither state. */
  loginCheck?: Question<boolean | undefined>;
  catalogue?: Question<Model[]>;
  /** Its catalogue has the prices, which no table of ours does. */
  listsPrices?: boolean;
  quota?: QuotaQuestion;
  updateArgs?: string[];
  /** The oldest version that takes our flags. */
  minimumVersion?: string;
}

/** `[flag, value]`, or nothing without a value. */
export function option(flag: string, value: string | null): string[] {
  return value === null ? [] : [flag, value];
}

/** The flag once for each value. */
export function repeated(flag: string, values: readonly string[]): string[] {
  return values.flatMap((value) => [flag, value]);
}

/** A catalogue entry of which only the id is known. */
export function unpriced(cli: CliName, id: string, efforts: string[] = []): Model {
  return { cli, id, efforts, usd_per_mtok_in: null, usd_per_mtok_out: null };
}
