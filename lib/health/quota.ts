/** How much of its plan's windows a CLI has used, as the CLI itself tells it. */
import type { Adapter } from "../registry/adapter.ts";
import type { CliName } from "../registry/model.ts";
import type { QuotaReply, QuotaWindow } from "../registry/quota.ts";
import { findProgram } from "../system/find-program.ts";
import type { Host } from "../system/host.ts";
import { isoInstant, SECOND } from "../text/duration.ts";
import { ask, type InstalledCli } from "./ask.ts";
import { checkLogin, failureOf, isOlder, shown, versionOf } from "./check.ts";

/** The CLI has to ask its vendor, and may first renew its login. */
const QUOTA_TIMEOUT_MS = 20 * SECOND;

export interface Quota {
  name: CliName;
  state: "known" | "unknown" | "missing";
  plan: string | null;
  /** `null` unless the state is `known`. */
  windows: UsageWindow[] | null;
  /** Why the state is not `known`. */
  reason: string | null;
}

export interface UsageWindow {
  name: string | null;
  /** The models that it counts, if not all. */
  models: string | null;
  used_percent: number | null;
  resets_at: string | null;
}

export async function askQuota(
  adapter: Adapter,
  { env, clock }: Host,
  signal?: AbortSignal,
): Promise<Quota> {
  const { name, binary } = adapter;
  const label = (text?: string): string | null => text ? shown(text, 60, env) : null;
  const without = (state: Quota["state"], reason: string): Quota => (
    { name, state, plan: null, windows: null, reason: shown(reason, 200, env) }
  );
  const program = findProgram(binary, env);
  if (program === undefined) {
    return without("missing", `${binary} is not installed, or not on PATH`);
  }
  const reply = await replyOf({ adapter, program, env, signal });
  if ("unknown" in reply) return without("unknown", reply.unknown);
  const windows = reply.windows.map((window) => (
    { name: label(window.name), models: label(window.models), ...figuresOf(window, clock.now()) }
  ));
  return windows.some(({ used_percent }) => used_percent !== null)
    ? { name, state: "known", plan: label(reply.plan), windows, reason: null }
    : without("unknown", "its reply has no current figure");
}

async function replyOf(cli: InstalledCli): Promise<QuotaReply> {
  const { quota, binary, loginCommand } = cli.adapter;
  if (!quota) return { unknown: "it has no way to ask" };
  if (quota.since) {
    const { version } = await versionOf(cli);
    if (!/^[1-9]\d*\.\d/.test(version) || isOlder(version, quota.since)) {
      return { unknown: `update ${binary}: version ${quota.since} or later is needed` };
    }
  }
  if (quota.needsLogin && await checkLogin(cli) !== true) {
    return { unknown: `it shows no login: run ${loginCommand}` };
  }
  const output = await ask(cli, quota, QUOTA_TIMEOUT_MS);
  return quota.read(output) ?? {
    unknown: output.code === 0
      ? "its reply has an unknown form"
      : `it ${failureOf(output, cli.env)}`,
  };
}

function figuresOf(
  { usedPercent, resetsAt = NaN }: QuotaWindow,
  now: number,
): Pick<UsageWindow, "used_percent" | "resets_at"> {
  const hasReset = new Date(resetsAt).getTime() > 0;
  // A CLI may answer from a cache, with a window that has ended since.
  if (hasReset && resetsAt <= now) return { used_percent: null, resets_at: null };
  return {
    used_percent: usedPercent === undefined ? null : Number(usedPercent.toFixed(6)),
    resets_at: hasReset ? isoInstant(Math.ceil(resetsAt / SECOND) * SECOND) : null,
  };
}
