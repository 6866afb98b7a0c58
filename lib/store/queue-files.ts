/** The files through which a queued run learns that its turn has come. */
import fs from "node:fs";
import { orUndefined } from "../errors.ts";
import type { Host } from "../system/host.ts";
import { statePath } from "./home.ts";
import type { Plan } from "./plan.ts";

export function usesQueue({ after, parallel }: Plan): boolean {
  return after.length > 0 || parallel !== null;
}

/** Once it exists, the run has a place, and may leave the queue. */
export function ticketFile(host: Host, id: string): string {
  return statePath(host, "records", id, "ticket");
}

/** A named pipe on which the run's waiting process sleeps. */
export function bellFile(host: Host, id: string): string {
  return statePath(host, "records", id, "bell");
}

export function hasTicket(host: Host, id: string): boolean {
  return fs.existsSync(ticketFile(host, id));
}

export function giveTicket(host: Host, id: string): void {
  fs.writeFileSync(ticketFile(host, id), "");
  ringBell(host, id);
}

/** Makes the waiting process look at once. Without the bell it looks within a minute. */
export function ringBell(host: Host, id: string): void {
  orUndefined(() => {
    // Opened for writing alone, a pipe would block until someone reads it.
    const bell = fs.openSync(bellFile(host, id), fs.constants.O_RDWR);
    try {
      fs.writeSync(bell, "\n");
    } finally {
      fs.closeSync(bell);
    }
  });
}
