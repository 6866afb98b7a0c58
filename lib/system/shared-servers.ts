/**
 * Servers of which a user has one, started by whoever needs it first. The user's own work may join
 * one that a child started, so a run leaves it running.
 */
import type { ProcessRow } from "./process-row.ts";

/** Linux names tmux's processes by their role; macOS calls them all `tmux`. */
const SERVERS =
  /^(tmux(: server)?|screen|wezterm-mux.*|gpg-agent|dirmngr|keyboxd|watchman|sccache)$/i;
/** These are also ordinary commands, and serve only with one of `SERVER_ARGUMENTS`. */
const SOMETIMES_SERVERS = /^(ssh|emacs.*|zellij|adb)$/i;
export const SERVER_ARGUMENTS = ["[mux]", "-daemon", "--server", "fork-server"];

export function hasServerArgument(command: string): boolean {
  return SERVER_ARGUMENTS.some((argument) => command.includes(argument));
}

/** A server has detached itself, so it leads a session of its own. */
export function isSharedServer(row: ProcessRow): boolean {
  const { pid, group, name } = row;
  return pid === group &&
    (SERVERS.test(name) || (SOMETIMES_SERVERS.test(name) && row.hasServerArgument === true));
}
