/** The commands. Each is loaded only when it is needed, and then with all of its code. */
import type { Command } from "./command.ts";

export type Loader = () => Promise<{ command: Command }>;

/** Under their headings in the help. */
export const COMMAND_GROUPS: Record<string, Record<string, Loader>> = {
  "Run a task": {
    spawn: () => import("./spawn.ts"),
    wait: () => import("./wait.ts"),
    status: () => import("./status.ts"),
    logs: () => import("./logs.ts"),
    tell: () => import("./tell.ts"),
    resume: () => import("./resume.ts"),
    cancel: () => import("./cancel.ts"),
  },
  "Use its work": {
    diff: () => import("./diff.ts"),
    apply: () => import("./apply.ts"),
    undo: () => import("./undo.ts"),
    discard: () => import("./discard.ts"),
    clean: () => import("./clean.ts"),
  },
  "Look at the CLIs": {
    health: () => import("./health.ts"),
    quota: () => import("./quota.ts"),
    models: () => import("./models.ts"),
  },
};

export const LEGACY_COMMANDS: Record<string, Loader> = { limit: () => import("./limit.ts") };

export function loadAll(loaders: Record<string, Loader>[]): Promise<Command[]> {
  return Promise.all(
    loaders.flatMap((group) => Object.values(group)).map(async (load) => (await load()).command),
  );
}
