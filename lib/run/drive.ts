/** The one loop of a run: perform the phase, add its steps to the history, save, repeat. */
import { orUndefined } from "../errors.ts";
import { closeInbox, readMessages, removeMessages } from "../store/inbox.ts";
import type { Phase } from "../store/record.ts";
import type { Fact } from "../store/steps.ts";
import { sleep } from "../system/clock.ts";
import { toldMessages } from "./messages.ts";
import { isAtRest, isStoppable } from "./next.ts";
import { close } from "./phases/close.ts";
import { prepare, saveWork } from "./phases/files.ts";
import { takeTurn } from "./phases/turn.ts";
import { runCheck, runSetup } from "./phases/user-command.ts";
import { waitForReset, waitInQueue } from "./phases/wait.ts";
import { publishResult } from "./run-files.ts";
import type { Run } from "./run.ts";
import { LOST } from "./stops.ts";

const SAVE_TRIES = 4;
const SAVE_PAUSE_MS = 100;

/**
 * Resolves when the run has ended, or is left waiting. It never throws: whatever goes wrong becomes
 * the run's outcome. If a stop was requested before, it launches nothing.
 */
export async function drive(run: Run, perform = performPhase): Promise<void> {
  for (let phase; (phase = run.record.phase).is !== "ended";) {
    if (isAtRest(phase) && run.stop?.keepsWaiting) return;
    if (await hearMessages(run, phase)) continue;
    if (phase.is === "closing") {
      // The next command would find a run that was cut short, so that is its ending for us too.
      if (!await isOnRecord(run)) run.adopt(run.after([UNRECORDED]));
      await close(run);
    } else {
      const facts: Fact[] = run.stop && isStoppable(phase)
        ? [{ is: "stop", ...run.stop }]
        : await perform(run, phase).catch((error) => [run.failure(error)]);
      run.adopt(run.after(facts));
      // The other phases that last write it as they begin. Closing fails the run if it cannot.
      if (run.record.phase.is === "waiting") orUndefined(() => publishResult(run));
    }
    await run.checkpoint();
  }
  await isOnRecord(run);
}

/** Says whether any came, since they can change the phase. At closing, the inbox closes too. */
async function hearMessages(run: Run, phase: Phase): Promise<boolean> {
  const { host, plan: { id } } = run;
  if (phase.is === "closing" && closeInbox(host, id)) return false;
  const posted = readMessages(host, id);
  const known = new Set(toldMessages(run.record).map(({ name }) => name));
  const messages = posted.filter(({ name }) => !known.has(name));
  if (messages.length > 0) {
    run.adopt(run.after([{ is: "told", messages }]));
    await run.checkpoint();
  }
  // Until the record holds them, the inbox has the only copy. Those that a crash left go as well.
  return (run.isSaved && removeMessages(host, id, posted)) || messages.length > 0;
}

const UNRECORDED: Fact = {
  is: "stop",
  ...LOST,
  reason: "the run's record could not be written: check the state directory",
};

export async function performPhase(run: Run, phase: Phase): Promise<Fact[]> {
  switch (phase.is) {
    case "preparing":
      return await prepare(run);
    case "setup":
      return await runSetup(run);
    case "turn":
      return phase.why === "verdict" ? await askForVerdict(run) : await takeTurn(run, phase.why);
    case "saving":
      return await saveWork(run);
    case "checking":
      return await runCheck(run);
    case "waiting":
      return await waitForReset(run, phase.until);
    case "queued":
      return await waitInQueue(run);
    default:
      throw new Error(`nothing to do in the phase "${phase.is}"`);
  }
}

/** Only a stop that is meant for the whole run outlasts the question. */
async function askForVerdict(run: Run): Promise<Fact[]> {
  const facts = await takeTurn(run, "verdict");
  return facts.filter((fact) => fact.is !== "stop" || run.stop || fact.outcome === "over-budget");
}

async function isOnRecord(run: Run): Promise<boolean> {
  for (let tries = 1; !run.isSaved && !run.save(); tries++) {
    if (tries === SAVE_TRIES) return false;
    await sleep(SAVE_PAUSE_MS);
  }
  return true;
}
