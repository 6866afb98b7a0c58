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
import { BOOKKEEPING_VARIABLES, SESSION_VARIABLES, TOOL_VARIABLES } from "./variable-kinds.ts";

export function rememberEnvironment(env: Environment, plan: Plan): StoredEnvironment {
  const salt = randomHex(16);
  const hasRole = rolesIn(plan, env);
  const stored: StoredEnvironment = { salt, values: {}, hashes: {}, secrets: [] };
  for (const [name, value] of variablesOf(env)) {
    if (SESSION_VARIABLES.test(name)) continue;
    const isChoice = TOOL_VARIABLES.test(name) || hasRole(name, "account");
    const isSecret = holdsSecret(name, value) || hasRole(name, "login-key");
    if (isChoice && !isSecret) stored.values[name] = value;
    else stored.hashes[comparable(name)] = saltedHash(salt, `${comparable(name)}=${value}`);
  }
  return { ...stored, secrets: secretsIn(env).map((secret) => fingerprintOf(salt, secret)) };
}

export interface RestoredEnvironment {
  env: Environment;
  /** The run had these, and now goes without. */
  missing: string[];
  /** The login keys that have another value than at the launch. */
  renewed: string[];
  /** Those of the missing that choose the provider. Without them the code would go to another. */
  essential: string[];
}

/** The run's own environment, as far as the record and the caller's can give it. */
export function restoreEnvironment(
  { plan, environment }: Pick<RunRecord, "plan" | "environment">,
  caller: Environment,
): RestoredEnvironment {
  if (!environment) return { env: caller, missing: [], renewed: [], essential: [] };
  const { salt, values, hashes } = environment;
  const hasRole = rolesIn(plan, values);
  const env: Environment = { ...values };
  const wanted = new Map(Object.entries(hashes));
  const renewed: string[] = [];
  for (const [name, value] of variablesOf(caller)) {
    const hash = wanted.get(comparable(name));
    const isSame = hash === saltedHash(salt, `${comparable(name)}=${value}`);
    // A key that the run did not have would move it from a subscription to another account.
    const isRenewed = !isSame && hash !== undefined && hasRole(name, "login-key");
    if (!isSame && !isRenewed && !SESSION_VARIABLES.test(name)) continue;
    if (isRenewed) renewed.push(name);
    env[name] = value;
    wanted.delete(comparable(name));
  }
  const missing = [...wanted.keys()].filter(wouldBeMissed).sort();
  return { env, missing, renewed, essential: missing.filter((name) => hasRole(name, "account")) };
}

function wouldBeMissed(name: string): boolean {
  const isAgentsMarker = ADAPTERS.some(({ droppedVariables }) => droppedVariables.includes(name));
  return !isAgentsMarker && !BOOKKEEPING_VARIABLES.test(name);
}

/** Whether a variable has that role for the run's CLI, or for a reviewer's. */
function rolesIn(plan: Plan, env: Environment): (name: string, role: VariableRole) => boolean {
  const roles = [plan, ...plan.reviewers].map((cli) => variableRoles(adapterOf(cli), env));
  return (name, role) => roles.some((roleOf) => roleOf(name) === role);
}

function variablesOf(env: Environment): [string, string][] {
  return Object.entries(env).flatMap(([name, value]) => value === undefined ? [] : [[name, value]]);
}

/** Windows ignores the case of names. */
function comparable(name: string): string {
  return isWindows ? name.toUpperCase() : name;
}
