import fs from "node:fs";
import { dirname, join } from "node:path";
import { startMockModel } from "../support/mock-model.ts";
import { useRealCli } from "../support/real-clis.ts";
import { isWindows } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

export const MODELS = { claude: "Opus", codex: "Astra", grok: "Grok 4.7" };
export const ALL_MODELS = {
  ...MODELS,
  gemini: "Gemini Flash",
  opencode: "opencode:mock/m1",
  copilot: "copilot:m1",
};
export const PIXEL = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
);
export const epochIn = (seconds) => Math.ceil(Date.now() / 1000) + seconds;

/** The arguments that resume a session of which the CLI knows nothing. */
export function unknownSession(box, backend, id = crypto.randomUUID()) {
  const run = box.folder("run");
  fs.writeFileSync(join(run, "session-id"), id);
  fs.writeFileSync(join(run, "session.json"), JSON.stringify({ backend, id, cwd: box.project }));
  return ["--run", run, "--resume-id", id];
}

/** A test of a vendor's own CLI. `save` writes a file of the user's settings, under their home. */
export function realTest(name, title, body) {
  test(`real ${name}: ${title}`, async (box) => {
    const model = startMockModel();
    useRealCli(box, name, model);
    const task = (args = [], code = 0) =>
      box.json(
        ["--model", ALL_MODELS[name], "--task", "FIRST-PROMPT", "--timeout", "2m", ...args],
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
