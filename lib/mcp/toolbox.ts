/** The tools, and what holds for a call to any of them. */
import { Refusal } from "../errors.ts";
import { descendsFromARun } from "../operations/nesting.ts";
import type { Host } from "../system/host.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import { type Call, Calls } from "./calls.ts";
import { healthTool } from "./health-tool.ts";
import { resumeTool, spawnTool, waitTool } from "./launch-tools.ts";
import { Launches } from "./launches.ts";
import { withinLimit } from "./pages.ts";
import { cancelTool, logsTool, statusTool, tellTool } from "./run-tools.ts";
import { type Context, listing, type Reply, type Tool } from "./tool.ts";
import { errorText, rewordingFor, spellingFor } from "./wording.ts";
import { applyTool, diffTool, discardTool, undoTool } from "./work-tools.ts";

export const TOOLS: readonly Tool[] = [
  ...[spawnTool, waitTool, statusTool, logsTool, tellTool, resumeTool, cancelTool],
  ...[diffTool, applyTool, undoTool, discardTool, healthTool],
];

const WORKER = "this server runs inside a run, so you are the worker: do the task yourself";
const UNSURE = "a run goes on and the processes cannot be listed, so you may be its worker. " +
  "If so, do the task yourself; if not, follow it with status and call again when it has ended";

export class Toolbox {
  readonly #calls = new Calls();
  readonly #launches = new Launches();
  readonly #reword = rewordingFor(TOOLS);
  #isInsideARun: boolean | undefined;

  constructor(private readonly host: Host) {}

  list(): ReturnType<typeof listing>[] {
    return TOOLS.map((tool) => listing(tool, this.#reword));
  }

  /** Never rejects: every failure is a reply that names its cause. */
  async call(call: Call): Promise<Reply> {
    const { host } = this;
    const manner = { reword: this.#reword, spelling: spellingFor(TOOLS) };
    const reply = await this.#calls.answer(
      call,
      (timing) =>
        this.#run(call, { ...timing, host, manner, launches: this.#launches })
          .catch((error) => ({ text: errorText(error, manner), isError: true })),
    );
    return { ...reply, text: withinLimit(reply.text) };
  }

  finish(): Promise<void> {
    return this.#calls.finish();
  }

  async #run({ name, given }: Call, context: Context): Promise<Reply> {
    const tool = toolNamed(name);
    if (tool.onlyLooks) return await tool.call(given, context);
    // Any other tool would let a child act outside its sandbox.
    this.#isInsideARun ??= await descendsFromARun(this.host);
    if (this.#isInsideARun !== false) throw new Refusal(this.#isInsideARun ? WORKER : UNSURE);
    return await tool.call(given, context);
  }
}

function toolNamed(name: string): Tool {
  const tool = TOOLS.find((each) => each.name === name);
  if (tool) return tool;
  const names = TOOLS.map((each) => each.name);
  const fix = didYouMean(name, names) ?? `the tools are ${names.join(", ")}`;
  throw new Refusal(`unknown tool ${quoted(name)}: ${fix}`);
}
