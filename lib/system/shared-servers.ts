/**
 * Servers of which a user has one, started by whoever needs it first. The user's own work may join
 * one that a child started, so a run leaves it running.
 */
import type { ProcessRow } from "./process-table.ts";

/** Linux names tmux's processes by their role; macOS calls them all `tmux`. */
const SERVERS =
  /^(tmux(: server)?|screen|wezterm-mux.*|gpg-agent|dirmngr|keyboxd|watchman|sccache)$/i;
/** These are also ordinary commands, and serve only with one of `SERVER_ARGUMENTS`. */
const SOMETIMES_SERVERS = /^(ssh|emacs.*|zellij|adb)$/i;
export const SERVER_ARGUMENTS = ["[mux]", "-daemon", "--server", "fork-server"];

/** A server has detached itself, so it leads a session of its own. */
export function isSharedServer({ pid, group, name, hasServerArgument }: ProcessRow): boolean {
  return pid === group &&
    (SERVERS.test(name) || (SOMETIMES_SERVERS.test(name) && hasServerArgument === true));
}
