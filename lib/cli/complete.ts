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
    // bash makes a word of the `=` in `--model=Opus`.
    const typed = (words.at(-1) ?? "").replace(/^=$/, "");
    const before = words.slice(0, -1).filter((word) => word !== "=");
    const [, flag, current = typed] = /^(--[a-z-]+)=(.*)/.exec(typed) ?? [];
    const all = await candidates(host, flag ? [...before, flag] : before, current);
    const lines = all
      .filter(([word]) =>
        PLAIN_WORD.test(word) && word.toLowerCase().startsWith(current.toLowerCase())
      )
      .map(([word, about = ""]) => `${flag ? `${flag}=` : ""}${word}\t${oneLine(about, 80)}`);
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
    return valuesOf(host, flags.get(before.at(-1) ?? "")?.completes);
  }
  if (current.startsWith("-")) {
    return [...Array.from(flags, ([flag, { help }]): Candidate => [flag, help]), ["--help"]];
  }
  const position = before
    .filter((word, index) => index > 0 && !word.startsWith("-") && !takesValue(before[index - 1]))
    .length;
  const operand = Object.values(command.operands)
    .find(({ type }, index) => index === position || (type === "array" && index < position));
  return valuesOf(host, operand?.completes);
}

function valuesOf(host: Host, kind: Completion = []): Candidate[] {
  const clis = (): Candidate[] => adaptersNamed(host, []).map(({ name }) => [name, "CLI"]);
  switch (kind) {
    case "runs": {
      const results = loadRecords(host, inThisProject(host)).records.filter(isTask).slice(
        0,
        MOST_RUNS,
      ).map(({ result }) => result);
      return [
        ...results.map((
          { id, outcome, title },
        ): Candidate => [id, `${outcome}: ${plainText(title)}`]),
        ["last", "this project's newest run"],
      ];
    }
    case "models": {
      const models = listModels(host);
      const named = models.flatMap((model) =>
        [...spokenNames(model, models), model.id].map((name): Candidate => [name, model.cli])
      );
      return [...named, ...clis()];
    }
    case "clis":
      return clis();
    case "efforts":
      return listModels(host).flatMap(({ efforts }) => efforts.map((each): Candidate => [each]));
    default:
      return kind.map((word) => [word]);
  }
}
