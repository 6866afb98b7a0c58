/** The commands that we suggest on Windows. Elsewhere the same words are quoted as they are there. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { split } from "shlex";
import { powerShellLine } from "../../lib/system/self.ts";
import { inPowerShell, NEEDS_POWERSHELL } from "../support/powershell.ts";
import { isWindows } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const asOnWindows = (line) => isWindows ? line : powerShellLine(split(line));

test("PowerShell runs the suggested wait and resume", async (box) => {
  box.stub("codex", [
    async (cli) => (await cli.until("go"), cli.succeed("VERDICT — NEEDS INPUT: which?\n")),
    (cli) => cli.succeed(),
  ]);
  const { stdout } = await box.run(["--backend", "codex", "--task", "Fix it", "--wait", "0"]);
  box.signal("go");
  const asking = inPowerShell(box, asOnWindows(/start it again: (.*)/.exec(stdout)[1]));
  assert.match(
    inPowerShell(box, asOnWindows(/answer it: (.*)/.exec(asking)[1])),
    /^reported/,
  );
  assert.match(box.launches[1].prompt, /YOUR ANSWER/);
}, NEEDS_POWERSHELL);

test("PowerShell passes every quoted word on as it is", (box) => {
  const folder = box.folder("it's ‘my’ $HOME (x86) & `more`");
  const [program, script] = [join(folder, "deno.exe"), join(folder, "echo.js")];
  (isWindows ? fs.copyFileSync : fs.symlinkSync)(Deno.execPath(), program);
  fs.writeFileSync(script, "console.log(encodeURIComponent(JSON.stringify(Deno.args)))");
  const words = [
    ...["", "a b", "$x", "$(exit 1)", "a;b", "@a", "a,b", "#c", "{d}", "*", "%PATH%", "日本語"],
    ...['{"a":"b c"}', "C:\\a b\\", "1e5", "0x10", "1kb", "007", "8m", "20261231-064501-7c21e5"],
    ...["-P", "-c", "-a.b", "-a:b", "-a:", "--key=a.b", "--key=C:/a", "a=b", "-", "--"],
  ];
  const said = inPowerShell(
    box,
    powerShellLine([program, "run", "--no-config", script, ...words]),
  );
  assert.deepEqual(JSON.parse(decodeURIComponent(said)), words);
}, NEEDS_POWERSHELL);
