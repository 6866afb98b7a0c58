const RETRY = /\b(retrying|reconnecting|will retry)\b/i;
const GAVE_UP = /\b(not|stopped|stop|after) retrying\b|\bg(ave|iving) up\b/i;

/** Whether a line of a CLI's own only says that it is trying again. */
export function isRetryNotice(line: string): boolean {
  return RETRY.test(line) && !GAVE_UP.test(line);
}
