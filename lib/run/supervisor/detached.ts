/** The supervisor's side of `handOver`. */
import { orUndefined } from "../../errors.ts";
import { takeCustody } from "../../store/custody.ts";
import { type RestoredEnvironment, restoreEnvironment } from "../../store/environment.ts";
import { openInbox } from "../../store/inbox.ts";
import { loadRecord } from "../../store/records.ts";
import type { Host } from "../../system/host.ts";
import { isAtRest } from "../next.ts";
import { superviseAndAdvance } from "../queue/advance.ts";
import { unpacked } from "../queue/waiter.ts";
import { namingVariables } from "../resume/environment.ts";
import { Run } from "../run.ts";

/** It does nothing if the run has changed hands since `term`. */
export async function superviseDetached(
  started: Host,
  id: string,
  term: number,
  signal: AbortSignal,
): Promise<void> {
  const caller = { ...started, env: unpacked(started.env) };
  const record = loadRecord(caller, id);
  if (!record || !(record.phase.is === "preparing" || isAtRest(record.phase))) return;
  const custody = takeCustody(caller, id, term);
  if (!custody) return;
  // A run from format 1 has none yet.
  orUndefined(() => openInbox(caller, id));
  const restored = restoreEnvironment(record, caller.env);
  const supervisor = { ...record.supervisor, detached: true, lostAt: undefined };
  const run = new Run({ ...caller, env: restored.env }, { ...record, supervisor }, custody);
  const warnings = warningsAbout(restored);
  warnings.forEach(run.warn);
  if (warnings.length > 0) run.adopt(run.after([{ is: "taken-up" }]));
  await superviseAndAdvance(caller, run, signal);
}

function warningsAbout({ missing, renewed }: RestoredEnvironment): string[] {
  return [
    ...namingVariables(
      missing,
      "the run was taken up without these variables, which it had at its launch",
    ),
    ...namingVariables(
      renewed,
      "the run was taken up with another login than it had at its launch",
    ),
  ];
}
