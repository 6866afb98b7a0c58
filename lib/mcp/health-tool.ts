import { adaptersNamed } from "../operations/adapters.ts";
import { health } from "../operations/health.ts";
import { listModels, refreshModels } from "../operations/models.ts";
import {
  describeNoModels,
  healthTable,
  NONE_INSTALLED,
  rowsThatMatter,
} from "../replies/health.ts";
import { HEALTH_OPTIONS } from "../request/command-options.ts";
import { list } from "../request/option.ts";
import type { Host } from "../system/host.ts";
import { someOf } from "../text/display.ts";
import { withheldKeys } from "./results.ts";
import { defineTool } from "./tool.ts";

const MOST_MODELS = 30;

export const healthTool = defineTool({
  name: "health",
  about: "Lists the installed CLIs with their versions, logins and models, and what needs a fix.",
  options: { clis: list("CLI", "only these CLIs"), ...HEALTH_OPTIONS },
  async run({ clis = [], update, live = false }, { host, caller: { signal } }) {
    const rows = rowsThatMatter(await health(host, clis, { update, live }, signal), clis);
    if (rows.length === 0) return NONE_INSTALLED;
    const silent = update ? await refreshModels(host, adaptersNamed(host, clis), signal) : [];
    const refused = rows.filter((row) => row.login === "not-logged-in" || row.live === "auth");
    return [
      healthTable(rows, live),
      ...rows.flatMap(({ name }) => modelLine(host, name)),
      ...silent.map(describeNoModels),
      ...withheldKeys(host, refused.map(({ name }) => name)),
    ].join("\n");
  },
});

function modelLine(host: Host, cli: string): string[] {
  const ids = listModels(host).filter((model) => model.cli === cli).map(({ id }) => id);
  return ids.length > 0 ? [`${cli} models: ${someOf(ids, MOST_MODELS)}`] : [];
}
