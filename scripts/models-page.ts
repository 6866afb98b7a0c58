/** `deno task docs`: writes references/models.md from the model table. */
import fs from "node:fs";
import { join } from "node:path";
import { modelRows } from "../lib/reply/model-rows.ts";
import { BUILT_IN_MODELS } from "../lib/registry/model-table.ts";
import { ROOT } from "./tools.ts";

export const MODELS_PAGE = join(ROOT, "references", "models.md");

export function modelsPage(): string {
  const [heading = [], ...rows] = modelRows(BUILT_IN_MODELS);
  const table = [heading, heading.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
  return `<!-- deno-fmt-ignore-file -->
<!-- Written by \`deno task docs\` from lib/registry/model-table.ts. -->

# Models

\`--model\` takes an id or a name, in any case and spacing. A family alone (Opus, Astra, Grok) means
its newest model, and Muse means Wonder. Another CLI's name alone, such as \`codex\`, means that CLI's
default model. Without \`--effort\` the CLI's default applies.

\`CLI:MODEL\` names both, so one call can mix CLIs that serve the same models:

\`\`\`sh
harness-subagent --review HEAD --model Opus --model copilot:gpt-6-sol --model opencode:openai/gpt-6-sol
\`\`\`

${table.join("\n")}

Prices are US dollars per million tokens at the standard, short-context rate: list prices of October
2026, and claude 2.1.358's catalogue for the newest Claude models. \`-\` means unknown. Cached
input has a price of its own for Claude models, and where opencode lists one; \`models --json\` has it.

- \`models --refresh\` adds what the installed CLIs list, and a family name then follows. Use it when
  a vendor has a new model, and name a version when your CLI does not have the newest yet.
- With its CLI named, an unlisted id is passed on, unless it belongs to another CLI. An id that
  begins with \`gemini-\` needs no CLI. \`grok:\` means grok's default model.
- agy, cursor, opencode and copilot serve many vendors' models and have no fixed list: name the CLI
  and the id. opencode's ids are \`PROVIDER/MODEL\`. copilot also takes names, as in
  \`copilot:Opus 5.5\`.
- codex's \`ultra\` lets it start its own sub-agents. Wonder Full needs a higher Muse plan.
- Muse ids that end in \`-contributor\` are refused: they let the vendor train on the session. muse's
  own default is such a model, so it gets Wonder if you name none.
`;
}

if (import.meta.main) fs.writeFileSync(MODELS_PAGE, modelsPage());
