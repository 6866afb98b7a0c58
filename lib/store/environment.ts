/**
 * A run's environment is remembered without its secrets, and put together again by whoever takes
 * the run up. That may be another project's shell, whose variables must not reach the run.
 */
import { type VariableRole, variableRoles } from "../health/variables.ts";
import { adapterOf, ADAPTERS } from "../registry/clis.ts";
import { type Environment, isWindows, randomHex } from "../system/platform.ts";
import { holdsSecret } from "../text/secret-variables.ts";
import { secretsIn } from "../text/secrets.ts";
import type { StoredEnvironment } from "./custody-fields.ts";
import { fingerprintOf, saltedHash } from "./fingerprints.ts";
import type { Plan } from "./plan.ts";
import type { RunRecord } from "./record.ts";
import {
  BOOKKEEPING_VARIABLES,
  PROVIDER_VARIABLES,
  SESSION_VARIABLES,
  TOOL_VARIABLES,
} from "./variable-kinds.ts";

export function rememberEnvironment(env: Environment, plan: Plan): StoredEnvironment {
  const salt = randomHex(16);
  const hasRole = rolesIn(plan, env);
  const stored: StoredEnvironment = { salt, values: {}, hashes: {}, secrets: [] };
  for (const [name, value] of variablesOf(env)) {
    if (SESSION_VARIABLES.test(name)) continue;
    const isChoice = TOOL_VARIABLES.test(name) || hasRole(name, "account");
    const isSecret = holdsSecret(name, value) || hasRole(name, "login-key");
    if (isChoice && !isSecret) stored.values[name] = value;
    else stored.hashes[comparable(name)] = hashOf(salt, name, value);
  }
  return { ...stored, secrets: secretsIn(env).map((secret) => fingerprintOf(salt, secret)) };
}

export interface RestoredEnvironment {
  env: Environment;
  /** The run had these, and now goes without. */
  missing: string[];
  /** The login keys that have another value than at the launch. */
  renewed: string[];
  /** Those of the missing without which the task would go to another provider or account. */
  essential: string[];
}

/** The run's own environment, as far as the record and the caller's can give it. */
export function restoreEnvironment(
  { plan, environment }: Pick<RunRecord, "plan" | "environment">,
  caller: Environment,
): RestoredEnvironment {
  if (!environment) return { env: caller, missing: [], renewed: [], essential: [] };
  const hasRole = rolesIn(plan, environment.values);
  const offered = variablesOf(caller);
  // A key that the caller uses with another provider must not be sent to the run's.
  const usesOtherProvider = offered.some(([name, value]) =>
    hasRole(name, "account") && PROVIDER_VARIABLES.test(name) && !hadValue(environment, name, value)
  );
  const env: Environment = { ...environment.values };
  const wanted = new Set(Object.keys(environment.hashes));
  const renewed: string[] = [];
  for (const [name, value] of offered) {
    const isWanted = wanted.has(comparable(name));
    const isSame = isWanted && hadValue(environment, name, value);
    // A key that the run did not have would move it from a subscription to another account.
    const isRenewed = isWanted && !isSame && hasRole(name, "login-key") && !usesOtherProvider;
    if (!isSame && !isRenewed && !SESSION_VARIABLES.test(name)) continue;
    if (isRenewed) renewed.push(name);
    env[name] = value;
    wanted.delete(comparable(name));
  }
  const missing = [...wanted].filter(wouldBeMissed).sort();
  // With none of its keys, a CLI falls back on whichever login it finds on the disk.
  const lastKeys = rolesOfEach(plan, environment.values).flatMap((roleOf) => {
    const isKey = (name: string): boolean => roleOf(name) === "login-key";
    return Object.keys(env).some(isKey) ? [] : missing.filter(isKey);
  });
  const essential = missing.filter((name) => hasRole(name, "account") || lastKeys.includes(name));
  return { env, missing, renewed, essential };
}

/** Whether the variable had this value at the launch. */
export function hadValue(stored: StoredEnvironment, name: string, value: string): boolean {
  return stored.values[name] === value ||
    stored.hashes[comparable(name)] === hashOf(stored.salt, name, value);
}

function hashOf(salt: string, name: string, value: string): string {
  return saltedHash(salt, `${comparable(name)}=${value}`);
}

function wouldBeMissed(name: string): boolean {
  const isAgentsMarker = ADAPTERS.some(({ droppedVariables }) => droppedVariables.includes(name));
  return !isAgentsMarker && !BOOKKEEPING_VARIABLES.test(name);
}

/** Whether a variable has that role for the run's CLI, or for a reviewer's. */
export function rolesIn(
  plan: Plan,
  env: Environment,
): (name: string, role: VariableRole) => boolean {
  const roles = rolesOfEach(plan, env);
  return (name, role) => roles.some((roleOf) => roleOf(name) === role);
}

function rolesOfEach(plan: Plan, env: Environment): ((name: string) => VariableRole)[] {
  return [plan, ...plan.reviewers].map((cli) => variableRoles(adapterOf(cli), env));
}

function variablesOf(env: Environment): [string, string][] {
  return Object.entries(env).flatMap(([name, value]) => value === undefined ? [] : [[name, value]]);
}

/** Windows ignores the case of names. */
function comparable(name: string): string {
  return isWindows ? name.toUpperCase() : name;
}
