// The package's default entry is CommonJS, whose loader costs Deno 10 ms.
import { distance } from "fastest-levenshtein/esm/mod.js";

/** `did you mean X?` if one of the choices is a slip of the finger away. */
export function didYouMean(typed: string, choices: readonly string[]): string | undefined {
  const wanted = typed.toLowerCase().slice(0, 100);
  const [best] = choices
    .map((choice) => ({ choice, edits: distance(wanted, choice.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= 2 && best.edits < wanted.length
    ? `did you mean ${best.choice}?`
    : undefined;
}
