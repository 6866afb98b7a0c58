import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";

const PWSH = process.env.HARNESS_SUBAGENT_TEST_PWSH ?? findProgram("pwsh");

export const NEEDS_POWERSHELL = !PWSH && "needs pwsh on PATH, or in HARNESS_SUBAGENT_TEST_PWSH";

/** Runs a script in the project. It fails if the script does not parse, or any command fails. */
export function inPowerShell(box, script) {
  const strictly =
    "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true";
  const encoded = Buffer.from(`${strictly}\n${script}`, "utf16le").toString("base64");
  const { status, stdout, stderr } = spawnSync(
    PWSH,
    ["-NoProfile", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand", encoded],
    {
      cwd: box.project,
      env: { ...box.env, POWERSHELL_TELEMETRY_OPTOUT: "1" },
      encoding: "utf8",
      timeout: 180_000,
      // This gives it a console of its own. Under Wine, it runs nothing without one.
      windowsHide: true,
    },
  );
  assert.equal(status, 0, `${script}\n${stdout}${stderr}`);
  return stdout;
}
