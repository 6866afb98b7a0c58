/** The tools, and what holds for a call to any of them. */
import type { Context } from "../commands/command.ts";
import { COMMAND_GROUPS, loadAll } from "../commands/index.ts";
import { explain, Refusal } from "../errors.ts";
import { say, type Spelling } from "../message.ts";
import { descendsFromARun } from "../operations/nesting.ts";
import { type Lines, renderLines } from "../reply/lines.ts";
import type { Reply } from "../reply/reply.ts";
import { checkProject } from "../request/places.ts";
import type { Host } from "../system/host.ts";
import { quoted } from "../text/display.ts";
import { didYouMean } from "../text/suggest.ts";
import { type Answer, type Call, Calls, type Timing } from "./calls.ts";
import { pageOf, withinLimit } from "./pages.ts";
import { spellingFor } from "./spelling.ts";
import { listing, readArguments, type Tool, toolOf } from "./tool.ts";

const WORKER = "this server runs inside a run, so you are the worker: do the task yourself";
const UNSURE = "a run is under way and the processes cannot be listed, so you may be its worker. " +
  "If so, do the task yourself; if not, follow it with status and call again when it has ended";

export async function loadTools(): Promise<Tool[]> {
  return (await loadAll(Object.values(COMMAND_GROUPS))).filter(({ tool }) => tool).map(toolOf);
}

export class Toolbox {
  readonly #calls = new Calls();
  readonly #spelling: Spelling;
  #isInsideARun: boolean | undefined;
  /** That of the latest launch. A client may have started the server anywhere. */
  #project: string | undefined;

  constructor(private readonly host: Host, private readonly tools: readonly Tool[]) {
    this.#spelling = spellingFor(tools);
  }

  list(): ReturnType<typeof listing>[] {
    return this.tools.map(listing);
  }

  /** Never rejects: every failure is an answer that names its cause. */
  async call(call: Call): Promise<Answer> {
    const answer = await this.#calls.answer(call, (timing) =>
      this.#run(call, timing)
        .catch((error) => ({
          text: renderLines([explain(error)], this.#spelling),
          isError: true,
        })));
    return { ...answer, text: withinLimit(answer.text) };
  }

  finish(): Promise<void> {
    return this.#calls.finish();
  }

  async #run({ name, given }: Call, { caller: base, timeLeft }: Timing): Promise<Answer> {
    const tool = this.#named(name);
    const onlyLooks = tool.command.tool === "looks";
    // Any other tool would let a child act outside its sandbox.
    if (!onlyLooks) await this.#refuseAChild();
    const values = readArguments(tool, given);
    const cwd = typeof values.project === "string"
      ? checkProject(this.host.cwd, values.project)
      : this.#project ?? this.host.cwd;
    const notes: Lines = [];
    const caller: Timing["caller"] = {
      ...base,
      onStart: (result) => {
        this.#project = result.project;
        base.onStart?.(result);
      },
    };
    const context: Context = {
      host: { ...this.host, cwd },
      reader: "tool",
      caller,
      interruptible: () => caller,
      ignoreHangUps() {},
      note: (line) => void notes.push(line),
      timeLeft,
    };
    const reply = await tool.command.run(values, context);
    const texts = this.#textsOf(reply, notes);
    const text = onlyLooks ? await pageOf(texts, Number(values.page ?? 1)) : await joined(texts);
    return { text: text || "nothing to show yet", isError: reply.failed || "error" in reply };
  }

  async *#textsOf(reply: Reply, notes: Lines): AsyncGenerator<string> {
    const { lines = [], patch = "", document, stream = [] } = reply;
    yield patch.toString();
    yield say`${document}`.render(this.#spelling);
    for await (const line of stream) yield `${line}\n`;
    const error = "error" in reply && explain(reply.error);
    yield renderLines([...lines, ...notes, error], this.#spelling);
  }

  async #refuseAChild(): Promise<void> {
    this.#isInsideARun ??= await descendsFromARun(this.host);
    if (this.#isInsideARun !== false) throw new Refusal(this.#isInsideARun ? WORKER : UNSURE);
  }

  #named(name: string): Tool {
    const tool = this.tools.find(({ command }) => command.name === name);
    if (tool) return tool;
    const names = this.tools.map(({ command }) => command.name);
    const fix = didYouMean(name, names) ?? `the tools are ${names.join(", ")}`;
    throw new Refusal(`unknown tool ${quoted(name)}: ${fix}`);
  }
}

async function joined(texts: AsyncIterable<string>): Promise<string> {
  let whole = "";
  for await (const text of texts) whole += text;
  return whole;
}
