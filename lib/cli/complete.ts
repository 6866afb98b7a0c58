/** What a shell offers for the word that is being typed. */
import { defineCommand } from "../commands/command.ts";
import { adaptersNamed } from "../operations/adapters.ts";
import { listModels } from "../operations/models.ts";
import { spokenNames } from "../registry/model-names.ts";
import { plainText } from "../reply/facts.ts";
import { type Completion, list, optionsFor } from "../request/option.ts";
import { inThisProject, isTask } from "../store/lookup.ts";
import { loadRecords } from "../store/records.ts";
import type { Host } from "../system/host.ts";
import { oneLine } from "../text/display.ts";
import { COMMAND_NAMES, loadCommand } from "./lookup.ts";

type Candidate = [word: string, description?: string];

const MOST_RUNS = 30;
/** A catalogue's ids come from outside, and a shell inserts a candidate as it is. */
const PLAIN_WORD = /^[\w.:=/-]+$/;

export const command = defineCommand({
  name: "internal-complete",
  purpose: "",
  about: "For the completion scripts.",
  examples: [],
  options: { word: list("WORD", "each word after the program, up to the cursor", () => true) },
  needs: ["lookup"],
  async run({ word: words = [] }, { host }) {
    // bash makes words of the `=` and `:` in `--model=codex:gpt`, and replaces only the last one.
    const joined = words.join("\0").replace(/\0([=:])(?:\0|$)/g, "$1").split("\0");
    const [typed = "", before] = [joined.at(-1), joined.slice(0, -1)];
    const kept = typed.length - (words.at(-1) ?? "").replace(/^[=:]$/, "").length;
    const [, flag, current = typed] = /^(--[a-z-]+)=(.*)/.exec(typed) ?? [];
    const all = await candidates(host, flag ? [...before, flag] : before, current);
    const lines = all
      .filter(([word]) =>
        PLAIN_WORD.test(word) && word.toLowerCase().startsWith(current.toLowerCase())
      )
      .map(([word, about = ""]) =>
        `${(flag ? `${flag}=${word}` : word).slice(kept)}\t${oneLine(about, 80)}`
      );
    return { lines: [...new Set(lines)] };
  },
});

async function candidates(host: Host, before: string[], current: string): Promise<Candidate[]> {
  const [first = current] = before;
  const isNamed = !first.startsWith("-");
  if (isNamed && (before.length === 0 || first === "help")) {
    return COMMAND_NAMES.map((name) => [name]);
  }
  if (isNamed && !COMMAND_NAMES.includes(first)) return [];
  const command = await loadCommand(isNamed ? first : "spawn");
  const flags = new Map(
    optionsFor("shell", command.options).map(([name, each]) => [`--${name}`, each]),
  );
  const takesValue = (word = ""): boolean => Boolean(flags.get(word)?.placeholder);
  if (takesValue(before.at(-1))) {
    return valuesOf(host, current, flags.get(before.at(-1) ?? "")?.completes);
  }
  if (current.startsWith("-")) {
    return [...Array.from(flags, ([flag, { help }]): Candidate => [flag, help]), ["--help"]];
  }
  const position = before
    .filter((word, index) => index > 0 && !word.startsWith("-") && !takesValue(before[index - 1]))
    .length;
  const operand = Object.values(command.operands)
    .find(({ type }, index) => index === position || (type === "array" && index < position));
  return valuesOf(host, current, operand?.completes);
}

function valuesOf(host: Host, current: string, kind: Completion = []): Candidate[] {
  const clis = (): Candidate[] => adaptersNamed(host, []).map(({ name }) => [name, "CLI"]);
  switch (kind) {
    case "runs": {
      const results = loadRecords(host, inThisProject(host)).records.filter(isTask).slice(
        0,
        MOST_RUNS,
      ).map(({ result }) => result);
      return [
        ...results.map(({ id, outcome, title }): Candidate => [
          // The end of an id names its run too.
          id.startsWith(current) ? id : id.slice(-6),
          `${outcome}: ${plainText(title)}`,
        ]),
        ["last", "this project's newest run"],
      ];
    }
    case "models": {
      const models = listModels(host);
      const named = models.flatMap((model) =>
        [...spokenNames(model, models), model.id].map((name): Candidate => [name, model.cli])
      );
      const qualified = models.map(({ cli, id }): Candidate => [`${cli}:${id}`]);
      return [...named, ...clis(), ...(current.includes(":") ? qualified : [])];
    }
    case "clis":
      return clis();
    case "efforts":
      return listModels(host).flatMap(({ efforts }) => efforts.map((each): Candidate => [each]));
    default:
      return kind.map((word) => [word]);
  }
}
