/** Lets a long-lived process start itself again, although its files have been updated. */
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { orUndefined } from "../errors.ts";
import { PRODUCT } from "../version.ts";
import { remove } from "./files.ts";
import { selfCommand } from "./self.ts";

export class OwnCode {
  /** An executable has none: it is too big to hold, and an update replaces it whole. */
  readonly #script = selfCommand().slice(1).at(-1);
  readonly #files = this.#read();

  /** `use` gets the command that starts the code as it was when this object was made. */
  async start<T>(use: (command: string[]) => Promise<T>): Promise<T> {
    const [script, files, now] = [this.#script, [...this.#files], this.#read()];
    const isUnchanged = files.every(([name, bytes]) => now.get(name)?.equals(bytes));
    if (script === undefined || isUnchanged) return await use(selfCommand());
    const folder = fs.mkdtempSync(join(tmpdir(), `${PRODUCT}-`));
    try {
      for (const [name, bytes] of files) {
        fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
        fs.writeFileSync(join(folder, name), bytes);
      }
      return await use(selfCommand().with(-1, join(folder, basename(script))));
    } finally {
      orUndefined(() => remove(folder));
    }
  }

  #read(): Map<string, Buffer> {
    if (this.#script === undefined) return new Map();
    const root = dirname(this.#script);
    const names = [basename(this.#script), ...this.#script.endsWith(".ts") ? sourcesIn(root) : []];
    return new Map(names.flatMap((name) => {
      const bytes = orUndefined(() => fs.readFileSync(join(root, name)));
      return bytes ? [[name, bytes]] : [];
    }));
  }
}

function sourcesIn(root: string): string[] {
  const options = { recursive: true, encoding: "utf8" } as const;
  const modules = orUndefined(() => fs.readdirSync(join(root, "lib"), options)) ?? [];
  return ["deno.json", "deno.lock", ...modules.map((name) => join("lib", name))];
}
