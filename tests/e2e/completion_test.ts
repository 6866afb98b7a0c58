/** The real shells, with the scripts that `completion` prints. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";
import { inPowerShell, NEEDS_POWERSHELL } from "../support/powershell.ts";
import { NEEDS, test } from "../support/test.ts";

function inShell(box, shell, ...args) {
  const { status, stdout, stderr } = spawnSync(findProgram(shell), args, {
    cwd: box.project,
    env: { ...box.env, TERM: "dumb" },
    encoding: "utf8",
    timeout: 120_000,
  });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** bash and zsh complete only at a prompt, so zsh's terminal module types each line and a tab. */
function typedInto(box, shell, setUp, lines) {
  fs.writeFileSync(join(box.root, "set-up"), `${setUp}\nharness-subagent() { echo "<$*>"; }\n`);
  const script = `zmodload zsh/zpty
    zpty shell ${shell}
    zpty -w shell "source ../set-up; echo READY$((1 + 1))"
    zpty -r shell seen '*READY2*'
    for line; do
      zpty -w shell "harness-subagent $line"$'\\t'
      zpty -r shell seen '*<*>*' && print -r -- "$seen"
    done`;
  return Array.from(
    inShell(box, "zsh", "-fc", script, "zsh", ...lines).matchAll(/<([^<>\n]*)>/g),
    ([, line]) => line.split(" ").at(-1),
  );
}

const SHELLS = {
  bash: (box, lines) => typedInto(box, `${findProgram("bash")} --norc`, "source ../script", lines),
  zsh: (box, lines) =>
    typedInto(
      box,
      `${findProgram("zsh")} -f`,
      "autoload compinit; compinit -uD; source ../script",
      lines,
    ),
  fish(box, lines) {
    const script = `function harness-subagent; end; source ../script
      for line in $argv; complete -C "harness-subagent $line"; end`;
    return inShell(box, "fish", "-c", script, "--", ...lines).match(/^\S+/gm);
  },
  powershell(box, lines) {
    const script = lines.map((line) => `harness-subagent ${line}`).map((line) =>
      `(TabExpansion2 '${line}' ${line.length}).CompletionMatches.CompletionText`
    );
    return inPowerShell(
      box,
      ["Get-Content -Raw ../script | Invoke-Expression", ...script].join("\n"),
    )
      .match(/[^\s./\\][^\s/\\]*$/gm);
  },
};
const lacks = (name) => !findProgram(name) && `needs ${name}`;
const UNMET = {
  bash: lacks("zsh"),
  zsh: lacks("zsh"),
  fish: lacks("fish"),
  powershell: NEEDS_POWERSHELL,
};

for (const [shell, complete] of Object.entries(SHELLS)) {
  test(
    `${shell} completes commands, options, models, runs and files`,
    async (box) => {
      box.stub("codex");
      const { id } = await box.json(["--backend", "codex", "--task", "Fix $(it): `now`"]);
      box.write("task.md", "");
      fs.writeFileSync(join(box.root, "script"), (await box.run(["completion", shell])).stdout);
      const cases = {
        "stat": "status",
        "apply --mer": "--merge",
        "--task x --workt": "--worktree",
        "--model Astr": "Astra",
        "--backend=cod": "--backend=codex",
        "--model=codex:gpt-6.3-as": "--model=codex:gpt-6.3-astra",
        "diff --stat 2": id,
        "--brief tas": "task.md",
      };
      assert.deepEqual(complete(box, Object.keys(cases)), Object.values(cases));
    },
    NEEDS.posix,
    UNMET[shell],
  );
}
