/** What `spawn` and `resume` share: where the task comes from, and how long the call waits. */
import fs from "node:fs";
import { resolve } from "node:path";
import { type Brief, briefFromFile, briefFromStream, briefFromText } from "../capture/brief.ts";
import { isUnfinished, type RunResult } from "../capture/result.ts";
import { explain, orUndefined, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import type { Caller } from "../operations/caller.ts";
import { wait } from "../operations/wait.ts";
import { modelOf } from "../reply/facts.ts";
import { GROUP, type SpawnOptions } from "../request/launch-options.ts";
import { flag } from "../request/option.ts";
import { oneLine, quoted } from "../text/display.ts";
import { type Context, JSON_OPTION } from "./command.ts";
import { EXIT_STATUS, waitWithin } from "./showing.ts";

export const OUTPUT_OPTIONS = {
  json: { ...JSON_OPTION, group: GROUP.output },
  quiet: { ...flag("print no summary"), only: "shell", group: GROUP.output },
  "exit-status": { ...EXIT_STATUS, group: GROUP.output },
} as const;

/** The task that a call gives, as text or as a file, if it gives one. */
export async function readTask(
  { task, brief, schema }: Pick<SpawnOptions, "task" | "brief" | "schema">,
  { host: { cwd }, stdin }: Context,
): Promise<Brief | undefined> {
  // In a server, reading a pipe would stall every call, and reading stdin would eat the protocol.
  for (const path of stdin ? [] : [brief, schema]) {
    if (path && orUndefined(() => !fs.statSync(resolve(cwd, path)).isFile())) {
      throw new Refusal(`${quoted(path)} is not a regular file: write the text in one`);
    }
  }
  if (task !== undefined && brief !== undefined) {
    throw new Refusal(say`--task and --brief both give the task: pass one of them`);
  }
  if (task !== undefined) return briefFromText(task);
  if (brief === "-" && stdin) return await briefFromStream(stdin(), "the brief on stdin");
  return brief === undefined ? undefined : await briefFromFile(resolve(cwd, brief));
}

type Launch = (wait: number | undefined, caller: Caller) => Promise<RunResult[]>;

/** Launches, and waits for as long as the call asks and its transport allows. */
export async function launchAndWait(
  waitMs: number | undefined,
  context: Context,
  launch: Launch,
): Promise<RunResult[]> {
  const { host, note, reader } = context;
  if (waitMs === undefined) context.ignoreHangUps();
  const base = context.interruptible();
  const warned = new Set<string>();
  const onWarning = (text: string): void => {
    if (!warned.has(text)) note(`warning: ${oneLine(text, 600)}`);
    warned.add(text);
  };
  const prepared = new Set<string>();
  // What preparing found, such as that undo will not work, is worth knowing before the end.
  const noteEarlyWarnings = ({ id, phase, warnings }: RunResult): void => {
    if (prepared.has(id) || phase === "queued" || phase === "preparing") return;
    prepared.add(id);
    warnings.forEach(onWarning);
  };
  const caller: Caller = {
    ...base,
    onStart(result: RunResult): void {
      base.onStart?.(result);
      const queued = result.outcome === "queued" ? " (in the queue)" : "";
      if (reader !== "tool") note(`run ${result.id} started: ${modelOf(result)}${queued}`);
    },
    onProgress(results: RunResult[]): void {
      if (reader !== "tool") results.forEach(noteEarlyWarnings);
      base.onProgress?.(results);
    },
    onRepeat(results: RunResult[]): void {
      results.forEach((result) => base.onStart?.(result));
      const cancel = suggest("cancel", results.filter(isUnfinished).map(({ id }) => id));
      note(
        say`note: an earlier call has launched this very task (${
          results.map(({ id }) => id).join(", ")
        }), so nothing new was started. To
        have it done several times at once, repeat a name in --model. To start it
        afresh, first: ${cancel}`,
      );
    },
    onWarning,
  };
  if (!context.timeLeft) return await launch(waitMs, caller);

  // The wait comes apart from the launch, so that it gets only the time that the launch has left.
  const started = await launch(0, caller);
  try {
    const ids = started.map(({ id }) => id);
    return await wait(host, ids, { wait: waitWithin(waitMs, context) }, base);
  } catch (error) {
    // A bare error would invite a second launch.
    note(say`warning: the wait failed: ${explain(error)}`);
    return started;
  }
}
