import fs from "node:fs";
import { dirname, join } from "node:path";
import { startMockModel } from "../support/mock-model.ts";
import { useRealCli } from "../support/real-clis.ts";
import { isWindows } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

export const MODELS = { claude: "Opus", codex: "Astra", grok: "Grok 4.7" };
export const epochIn = (seconds) => Math.ceil(Date.now() / 1000) + seconds;

/** A test of a vendor's own CLI. `save` writes a file of the user's settings, under their home. */
export function realTest(name, title, body) {
  test(`real ${name}: ${title}`, async (box) => {
    const model = startMockModel();
    useRealCli(box, name, model);
    const task = (args = [], code = 0) =>
      box.json(
        ["--model", MODELS[name], "--task", "FIRST-PROMPT", "--timeout", "2m", ...args],
        code,
      );
    const save = (path, content) => {
      fs.mkdirSync(dirname(join(box.home, path)), { recursive: true });
      const text = typeof content === "string" ? content : JSON.stringify(content);
      fs.writeFileSync(join(box.home, path), text);
    };
    try {
      await body({ box, model, task, save });
    } finally {
      await model.close();
    }
  }, isWindows && "the set-up of the real CLIs needs POSIX");
}
