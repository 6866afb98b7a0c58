import fs from "node:fs";
import { parse } from "node:path";
import process from "node:process";
import type { Adapter, Invocation } from "../registry/adapter.ts";
import { environmentFor } from "../registry/clis.ts";
import { probe, type ProbeResult } from "../system/probe.ts";
import { SECOND } from "../text/duration.ts";

const PROBE_TIMEOUT_MS = 10 * SECOND;

export interface InstalledCli {
  adapter: Adapter;
  program: string;
}

/** Away from the current directory: a CLI would load that project's settings and hooks. */
export function ask(
  { adapter, program }: InstalledCli,
  { args, input }: Invocation,
  timeoutMs = PROBE_TIMEOUT_MS,
): Promise<ProbeResult> {
  const home = process.env.USERPROFILE ?? process.env.HOME;
  const cwd = home && fs.existsSync(home) ? home : parse(program).root;
  return probe({ program, args, input, cwd, env: environmentFor(adapter, process.env) }, timeoutMs);
}
