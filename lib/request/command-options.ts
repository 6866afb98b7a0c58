/** The options of the commands that are also tools. Those of a launch are in launch-options.ts. */
import { duration, flag } from "./option.ts";

export const WAIT_OPTIONS = {
  wait: duration("wait no longer than this (default: until the end)"),
  any: flag("return when the first run ends, with its summary"),
  all: flag("wait for every project's unfinished runs"),
};

export const STATUS_OPTIONS = { all: flag("list every run of every project") };

export const LOGS_OPTIONS = { all: flag("show everything, at full length") };

export const DIFF_OPTIONS = { stat: flag("list the files, with the lines added and removed") };

export const DELIVERY_OPTIONS = {
  merge: flag("write conflict markers in place of refusing; that still counts as a failure"),
};

export const HEALTH_OPTIONS = {
  update: flag("first run each vendor's updater, then refresh the models"),
  live: flag("also send each working CLI one trivial task, which costs tokens"),
};

export const DRY_RUN_OPTION = flag("show the CLI's command line and launch nothing");
