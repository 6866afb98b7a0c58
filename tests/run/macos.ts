/**
 * `deno task test:macos`: our macOS code on Linux. The bundle is told that it runs on darwin, in a
 * mount namespace where `ps`, `cp` and `caffeinate` behave as Apple's sources and manuals say.
 */
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { bundleTo } from "../../scripts/bundle.ts";
import { printTotals, runSuite } from "./counting.ts";
import { DIFFER_ON_MACOS } from "./selections.ts";

const folder = fs.realpathSync(Deno.makeTempDirSync());
const [tools, bundle] = [join(folder, "tools"), join(folder, "harness-subagent.mjs")];

const APPLES_TOOLS = {
  // adv_cmds pads `lstart` to 28 columns. The system's own programs show no environment.
  ps: `list=$("${folder}/ps" "$@") || exit
    printf '%s\\n' "$list" | sed -E 's/(:[0-9]{2} [0-9]{4}) /\\1     /
      /[0-9]{4}     ([^ ]*\\/)?(sh|bash|sleep) /s/ [A-Z_]+=.*//'`,
  cp: `if [ "$1" = -c ]; then echo "$*" >> "${folder}/clones"; shift; fi; exec "${folder}/cp" "$@"`,
  caffeinate: `[ "$1 $2" = "-i -w" ] && while kill -0 "$3"; do sleep 0.1; done`,
};

fs.mkdirSync(tools);
for (const name of ["ps", "cp"]) fs.copyFileSync(findProgram(name), join(folder, name));
for (const [name, script] of Object.entries(APPLES_TOOLS)) {
  fs.writeFileSync(join(tools, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
await bundleTo(bundle);
// In the bundle itself, so that it also holds for the processes that the bundle starts.
const pretence =
  `import "data:text/javascript,Object.defineProperty(process,'platform',{value:'darwin'})";`;
fs.writeFileSync(bundle, fs.readFileSync(bundle, "utf8").replace(/^#!.*/, pretence));

const mount = `mount -t overlay -o "lowerdir=${tools}:/usr/bin" none /usr/bin && exec "$@"`;
await runSuite("macOS, simulated", {
  paths: Deno.args.length > 0 ? Deno.args : ["tests/macos", ...DIFFER_ON_MACOS],
  command: [findProgram("node"), bundle],
  env: { HARNESS_SUBAGENT_TEST_CLONES: join(folder, "clones") },
  wrap: (command) => ["unshare", "--mount", "sh", "-c", mount, "sh", ...command],
});
fs.rmSync(folder, { recursive: true });
printTotals();
