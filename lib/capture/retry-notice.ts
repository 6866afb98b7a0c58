const RETRY = /\b(retrying|reconnecting|will retry)\b/i;
const NOT_NOW = /\b(not|stopped|stop|after|before) retrying\b|\bg(ave|iving) up\b/i;

/** Whether a line of a CLI's own only says that it is trying again. */
export function isRetryNotice(line: string): boolean {
  return RETRY.test(line) && !NOT_NOW.test(line);
}
