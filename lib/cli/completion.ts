/** Each shell's script only passes the words on to `internal-complete`, and shows its answer. */
import { join as joinForSh } from "shlex";
import { defineCommand } from "../commands/command.ts";
import { oneOf } from "../request/option.ts";
import { powerShellLine, spokenSelf } from "../system/self.ts";
import { PRODUCT } from "../version.ts";

const FUNCTION = `_${PRODUCT.replaceAll("-", "_")}`;

/** An answer is a line for each candidate, with a tab before its description. None means files. */
const SCRIPTS = {
  bash: (ask: string[]) =>
    String.raw`${FUNCTION}() {
  local word words=()
  for word in "${"${COMP_WORDS[@]:1:COMP_CWORD}"}"; do words+=("--word=$word"); done
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("$word")
  done < <(${joinForSh(ask)} "${"${words[@]}"}" 2>/dev/null)
}
complete -o default -F ${FUNCTION} ${PRODUCT}`,

  zsh: (ask: string[]) =>
    String.raw`#compdef ${PRODUCT}
${FUNCTION}() {
  local word about
  local -a typed found
  for word in "${"${(@)words[2,CURRENT]}"}"; do typed+=("--word=$word"); done
  ${joinForSh(ask)} $typed 2>/dev/null | while IFS=$'\t' read -r word about; do
    found+=("${"${word//:/\\\\:}${about:+:$about}"}")
  done
  if (( $#found )); then _describe -V ${PRODUCT} found; else _files; fi
}
if [[ $funcstack[1] == _${PRODUCT} ]]; then ${FUNCTION}; else compdef ${FUNCTION} ${PRODUCT}; fi`,

  fish: (ask: string[]) =>
    String.raw`function ${FUNCTION}
  set -l words (commandline -opc)
  set -e words[1]
  set -l current (commandline -ct)
  set -l found (${ask.map(forFish).join(" ")} --word=$words "--word=$current" 2>/dev/null)
  if set -q found[1]
    printf '%s\n' $found
  else
    set -l flag (string match -r -- '^--[a-z-]+=' "$current")
    __fish_complete_path (string replace -r -- '^--[a-z-]+=' '' "$current") | string replace -r -- '^' "$flag"
  end
end
complete -c ${PRODUCT} -f -k -a '(${FUNCTION})'`,

  powershell: (ask: string[]) =>
    `Register-ArgumentCompleter -Native -CommandName ${PRODUCT}, ${PRODUCT}.exe, ${PRODUCT}.cmd -ScriptBlock {
  param($current, $ast, $cursor)
  $before = $ast.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text }
  $words = @($before) + $current | ForEach-Object { '--word=' + ($_ -replace '[^\\w.:=/-]', '_') }
  ${powerShellLine(ask)} $words 2>$null | ForEach-Object {
    $word, $about = $_ -split "\`t"
    [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$word $about")
  }
}`,
};

const SHELLS = Object.keys(SCRIPTS) as (keyof typeof SCRIPTS)[];

function forFish(word: string): string {
  return `'${word.replace(/['\\]/g, "\\$&")}'`;
}

export const command = defineCommand({
  name: "completion",
  purpose: "print a shell's completion script",
  about: "Prints the script with which bash, zsh, fish or powershell completes commands, " +
    "options, models and run ids.",
  examples: [
    "completion bash > ~/.local/share/bash-completion/completions/harness-subagent",
    "completion fish | source",
  ],
  operands: { shell: oneOf("SHELL", `one of ${SHELLS.join(", ")}`, SHELLS) },
  required: ["shell"],
  needs: ["home", "registry"],
  run: ({ shell }) => ({ lines: [SCRIPTS[shell]([...spokenSelf(), "internal-complete"])] }),
});
