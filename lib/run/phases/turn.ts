/** One turn of the CLI: what it is launched with, and when it is launched again. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { BUSY_TRIES } from "../../health/ask.ts";
import type { Adapter } from "../../registry/adapter.ts";
import { adapterOf } from "../../registry/clis.ts";
import { argsUnderReadOnly } from "../../registry/user-args.ts";
import type { Reason } from "../../store/reason.ts";
import { type Fact, stepsOf } from "../../store/steps.ts";
import type { Launch } from "../../store/turn-step.ts";
import { copyPrivately } from "../../system/files.ts";
import { oneLine } from "../../text/display.ts";
import { budgetLeft, overBudget } from "../budget.ts";
import type { TurnInput } from "../child/command.ts";
import { copyOf } from "../environment.ts";
import { remainingMs } from "../next.ts";
import type { Run } from "../run.ts";
import { sessionOffset } from "../child/session-tail.ts";
import { briefTurn } from "./brief-turn.ts";
import { judgeTurn } from "./judge-turn.ts";
import { keepAnswer } from "./keep-answer.ts";
import { launchCli, type Launched } from "./launch-cli.ts";
import { cwdOf } from "./process.ts";

export async function takeTurn(run: Run, why: Reason): Promise<Fact[]> {
  const kept = why === "task" && keepAnswer(run);
  if (kept) return kept;
  const spent = overBudget(run.record);
  if (spent) return [{ is: "stop", ...spent }];
  const adapter = adapterOf(run.plan);
  if (why === "task") warnOfDroppedArgs(run, adapter);
  else await run.workspace.beforeTurn();
  const briefing = await briefTurn(run, adapter, why);
  const launch: Launch = {
    ...briefing.launch,
    sessionOffset: sessionOffset(run, briefing.launch.resumedId),
    fallback: stepsOf(run.record, "turn").some(({ fallback }) => fallback) || undefined,
  };
  const input: TurnInput = {
    runDirectory: run.directory.path,
    directory: launch.directory,
    cwd: cwdOf(run),
    copy: copyOf(run.record),
    prompt: briefing.prompt,
    images: imagesFor(run, adapter, why, launch),
    resumedId: launch.resumedId,
    timeoutMs: remainingMs(run.record),
    usdLeft: budgetLeft(run.record).usd,
  };
  run.note({ activity: { action: null, at: why === "task" ? null : run.host.clock.now() } });

  let turn = await launchCli(run, launch, input, { isFirst: true });
  for (let tries = 1; tries < BUSY_TRIES && wasBusy(adapter, turn); tries++) {
    turn = await launchCli(run, launch, input, { isFirst: false });
  }
  const { modeRefused } = turn.transcript;
  if (modeRefused !== undefined && !launch.fallback && !turn.stop) {
    // It was stopped as it started, so this is still the same turn, with the same prompt.
    run.warn(modeRefused);
    const again = { ...input, resumedId: run.record.sessionId };
    turn = await launchCli(run, { ...launch, fallback: true }, again, { isFirst: false });
  }
  return judgeTurn(run, { why, ...turn });
}

/** Whether the CLI gave up as it started, before it did anything. */
function wasBusy({ busyPattern }: Adapter, { code, stop, transcript }: Launched): boolean {
  if (!code || stop || transcript.hasSession || transcript.hasWorked) return false;
  return busyPattern?.test(transcript.stderr.toString()) ?? false;
}

function warnOfDroppedArgs(run: Run, adapter: Adapter): void {
  const { readOnly, extraArgs } = run.plan;
  const { dropped } = argsUnderReadOnly(adapter, readOnly ? extraArgs : []);
  if (dropped.length === 0) return;
  const shown = oneLine(run.redact(dropped.join(" ")), 300);
  run.warn(`a read-only run leaves out these of [clis.${adapter.name}] args: ${shown}`);
}

function imagesFor(run: Run, adapter: Adapter, why: Reason, launch: Launch): string[] {
  // The session has the images, unless the request that held them got no answer.
  const wasHeard = stepsOf(run.record, "turn").some(({ wasHeard }) => wasHeard);
  if (wasHeard && why !== "limit" && launch.resumedId !== null) return [];
  // A reboot during a wait may have emptied the temp folder.
  return run.plan.images.filter((image) => why === "task" || fs.existsSync(image))
    .map((image, index) => {
      // codex splits the value of `-i` at commas.
      if (!adapter.needsImageCopies && !image.includes(",")) return image;
      const name = `image-${index + 1}-${basename(image).replace(/[,"]/g, "")}`;
      copyPrivately(image, join(launch.directory, name));
      return join(launch.directory, name);
    });
}
