/** What is said of a run inside a sandbox that ends all of its processes with its command. */
import type { RunResult } from "../../capture/result.ts";
import type { RunRecord } from "../../store/record.ts";
import { readTerm } from "../../store/terms.ts";
import type { Host } from "../../system/host.ts";
import { LOST, type StopRequest } from "../stops.ts";

export const SANDBOX_WARNING = "the run is in a sandbox that ends all of its processes when the " +
  "command returns: start it outside the sandbox or through the MCP server, or keep the command " +
  "running until the run has ended";

const LOST_TO_SANDBOX: StopRequest = {
  ...LOST,
  reason: "the sandbox in which the run was started has ended it, with all of its processes: " +
    "go on outside the sandbox",
};

/** Whether the sandbox is about to end this run, or has. Advice to go on inside it would be wrong. */
export function isDoomedBySandbox({ warnings, evidence }: RunResult): boolean {
  return warnings.includes(SANDBOX_WARNING) || Boolean(evidence?.includes(LOST_TO_SANDBOX.reason));
}

function isSandboxed(host: Host, { plan, supervisor }: RunRecord): boolean {
  return readTerm(host, plan.id, supervisor.term).holder?.location.isSandboxed ?? false;
}

/** Why a run that was cut short has ended, as far as is known. */
export function lossOf(host: Host, record: RunRecord): StopRequest {
  return isSandboxed(host, record) ? LOST_TO_SANDBOX : LOST;
}

/** The warning is never stored, as it stops being true when the run ends or is taken up outside. */
export function withSandboxNote(host: Host, record: RunRecord, seen: RunResult): RunResult {
  if (record.phase.is === "ended" || seen.unwatched || !isSandboxed(host, record)) return seen;
  if (seen.outcome === "lost") {
    const evidence = seen.evidence?.replace(LOST.reason, LOST_TO_SANDBOX.reason) ?? null;
    return { ...seen, evidence };
  }
  const { detached } = record.supervisor;
  return detached ? { ...seen, warnings: [...seen.warnings, SANDBOX_WARNING] } : seen;
}
