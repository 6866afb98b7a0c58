/** The command line: from its arguments to an exit code. */
import type { Command, Context, Given } from "../commands/command.ts";
import { EXIT } from "../errors.ts";
import { once } from "../once.ts";
import type { Reply } from "../reply/reply.ts";
import { PRODUCT, VERSION } from "../version.ts";
import { readArguments } from "./arguments.ts";
import { helpFor, overview } from "./help.ts";
import { loadCommand } from "./lookup.ts";
import { Printer } from "./printer.ts";
import type { Terminal } from "./terminal.ts";

/** Never rejects. A first argument that is a flag means `spawn`. */
export async function runCommandLine(args: string[], terminal: Terminal): Promise<number> {
  const host = once(terminal.host);
  const printer = new Printer(terminal, host);
  const print = (text: string): Promise<number> => printer.reply({ lines: [text] });
  try {
    const [first, second] = args;
    if (first === undefined) {
      printer.note(await overview());
      return EXIT.refused;
    }
    if (["help", "--help", "-h"].includes(first)) {
      return await print(
        second === undefined || second === "help"
          ? await overview()
          : helpFor(await loadCommand(second)),
      );
    }
    const isNamed = !first.startsWith("-");
    const command = await loadCommand(isNamed ? first : "spawn");
    const values = readArguments(command, args.slice(isNamed ? 1 : 0));
    if (values === "help") return await print(helpFor(command));
    if (values === "version") return await print(`${PRODUCT} ${VERSION}`);
    terminal.keepOnly(...command.needs(values));
    printer.call = values;
    return await printer.reply(await run(command, values, { ...terminal, host }, printer));
  } catch (error) {
    return printer.error(error);
  }
}

async function run(
  command: Command,
  values: Given,
  terminal: Terminal,
  printer: Printer,
): Promise<Reply> {
  const caller = { onProgress: printer.progress.show };
  const context: Context = {
    // Only a command that has kept the permission can read the environment.
    get host() {
      return terminal.host();
    },
    get reader() {
      return terminal.stdout.screen() ? "terminal" : "pipe";
    },
    get columns() {
      return terminal.stdout.screen()?.columns;
    },
    caller,
    interruptible: once(() => ({ ...caller, signal: terminal.interruptions() })),
    ignoreHangUps: terminal.ignoreHangUps,
    note: (line) => printer.note(line),
    stdin: terminal.stdin,
  };
  try {
    return await command.run(values, context);
  } finally {
    printer.progress.clear();
  }
}
