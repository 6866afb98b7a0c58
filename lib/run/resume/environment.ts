/**
 * A resume is a new call, and has its caller's environment. But a shell that says nothing about the
 * provider, as after a reboot, must not send the session to the default one.
 */
import { Refusal } from "../../errors.ts";
import { hadValue, restoreEnvironment, rolesIn } from "../../store/environment.ts";
import type { RunRecord } from "../../store/record.ts";
import type { Host } from "../../system/host.ts";
import { variable } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";

/** The host for the run that continues `latest`. For a hand-over, the old CLI's account is moot. */
export function hostForResume(
  host: Host,
  latest: RunRecord,
  { isHandOver = false } = {},
): { host: Host; warnings: string[] } {
  const { environment: stored, plan } = latest;
  if (!stored) return { host, warnings: [] };
  const isUnset = (name: string): boolean => variable(host.env, name) === undefined;
  const kept = Object.entries(stored.values).filter(([name]) => isUnset(name));
  const env = { ...Object.fromEntries(kept), ...host.env };
  const warnings = namingVariables(
    kept.map(([name]) => name),
    `these variables are unset here, and were kept from run ${plan.id}`,
  );
  if (isHandOver) return { host: { ...host, env }, warnings };

  const hasRole = rolesIn(plan, stored.values);
  const lacking = restoreEnvironment(latest, host.env).essential.filter(isUnset);
  const providers = lacking.filter((name) => hasRole(name, "account"));
  if (providers.length > 0) {
    throw new Refusal(
      `run ${plan.id} had ${
        oneLine(providers.join(", "), 300)
      }, which held a secret and is unset ` +
        "here, so the session would go to another provider: set it again, or to an empty value",
    );
  }
  const changed = Object.entries(host.env)
    .filter(([name, value]) => hasRole(name, "account") && !hadValue(stored, name, value ?? ""))
    .map(([name]) => name);
  const other = `these variables differ from run ${plan.id}'s, so the account or provider may too`;
  return {
    host: { ...host, env },
    warnings: [...warnings, ...namingVariables([...changed, ...lacking], other)],
  };
}

export function namingVariables(names: string[], what: string): string[] {
  return names.length > 0 ? [`${what}: ${names.map((name) => oneLine(name, 80)).join(", ")}`] : [];
}
