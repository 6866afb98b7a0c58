/**
 * The process that stands in for a queued run's supervisor. It is a shell that holds the run's
 * lifeline, keeps its environment in memory, and turns into the supervisor when the ticket comes.
 */
import fs from "node:fs";
import { join as joinForSh } from "shlex";
import type { Custody } from "../../store/custody.ts";
import { statePath } from "../../store/home.ts";
import { bellFile, ticketFile } from "../../store/queue-files.ts";
import { termFile } from "../../store/terms.ts";
import type { Host } from "../../system/host.ts";
import { createLifeline } from "../../system/lifeline.ts";
import { type Environment, SYSTEM_ENVIRONMENT } from "../../system/platform.ts";
import { selfCommand } from "../../system/self.ts";
import { startHelper } from "../supervisor/helper-process.ts";

/** How often a queue in which nothing happens is checked for runs that have died. */
export const PATROL_SECONDS = 60;
/** A shell drops the variables whose names it cannot spell, so they travel inside this one. */
const PACKED = "HARNESS_SUBAGENT_PACKED";

/**
 * `read` returns when the bell rings, or when `sleep` exits and so closes it. The ticket is looked
 * for after the bell has been opened, so no ring is missed. Of all the waiters, only the first to
 * wake after a quiet minute starts the patrol. Appending to the term's file is the heartbeat. The
 * script sets no variable, since that could change one of the user's.
 */
function script(supervise: string[], patrol: string[]): string {
  const [bell, ticket, term, nextTerm, lastPatrol] = ['"$1"', '"$2"', '"$3"', '"$4"', '"$5"'];
  return `while [ -p ${bell} ] && [ ! -e ${nextTerm} ]; do
  [ -e ${ticket} ] && exec ${joinForSh(supervise)}
  PATH=${SYSTEM_ENVIRONMENT.PATH} sleep ${PATROL_SECONDS} >${bell} &
  { [ -e ${ticket} ] || [ -e ${nextTerm} ] || read -r _; } <${bell} && kill $! && continue
  wait $! || [ $? -gt 128 ] || exit
  [ ${lastPatrol} -nt ${term} ] || { echo >${lastPatrol} && ${joinForSh(patrol)} >/dev/null; }
  echo >>${term}
done &`;
}

/** The waiter carries on the caller's term. Says whether the system can have one. */
export function startWaiter(host: Host, id: string, { term, lifeline }: Custody): boolean {
  const bell = lifeline === undefined ? undefined : createLifeline(bellFile(host, id));
  if (lifeline === undefined || bell === undefined) return false;
  fs.closeSync(bell);
  const files = [
    bellFile(host, id),
    ticketFile(host, id),
    termFile(host, id, term),
    termFile(host, id, term + 1),
    statePath(host, "last-patrol"),
  ];
  const supervise = [...selfCommand(), "internal-supervise", id, String(term)];
  const command = ["/bin/sh", "-c", script(supervise, [...selfCommand(), "internal-reap"]), "sh"];
  const env = packed(host.env);
  startHelper({ ...host, env }, [...command, ...files], ["ignore", lifeline, "ignore"]);
  return true;
}

function packed(env: Environment): Environment {
  const odd = Object.entries(env).filter(([name]) => !/^[a-z_]\w*$/i.test(name));
  return odd.length > 0 ? { ...env, [PACKED]: JSON.stringify(Object.fromEntries(odd)) } : env;
}

/** The environment that the waiter was given. */
export function unpacked({ [PACKED]: odd, ...env }: Environment): Environment {
  return { ...env, ...JSON.parse(odd ?? "{}") };
}
