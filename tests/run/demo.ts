/** `deno task demo`: the real codex fixes a bug, and the real claude reviews it. The model is a script. */
import process from "node:process";
import { fileURLToPath } from "node:url";
import { split } from "shlex";
import { offline, succeeds } from "../../scripts/tools.ts";
import { reportPathIn, startMockModel } from "../support/mock-model.ts";
import { installCli, useRealCli } from "../support/real-clis.ts";
import { COMMAND, isWindows, Sandbox } from "../support/sandbox.ts";

const CLIS = ["codex", "claude"];
const BROKEN = "exports.sum = (a, b) => a - b;\n";
const CHECK = 'if (require("./sum.js").sum(2, 3) !== 5) throw new Error("2 + 3 is not 5");\n';
const REPORT = "VERDICT — DONE: 2 + 3 is 5\n\nsum.js subtracted its arguments; it now adds them.\n";

async function demonstrate() {
  console.log(
    "This runs the real codex and claude CLIs in a scratch project. The model behind them is a\n" +
      "local script, so no account is needed. codex first hits a usage limit, which is waited out\n" +
      "in 15 s. Its first fix fails the check. Its second passes, and claude asks for one change.\n",
  );
  const box = new Sandbox();
  const model = startMockModel();
  try {
    for (const name of CLIS) useRealCli(box, name, model);
    box.repository({ "sum.js": BROKEN, "check.js": CHECK });
    model.steps = [
      // codex prints no seconds, and a reset in this minute would mean a wait of up to 75 s.
      () => ({ resetsAt: Math.floor(Date.now() / 1000) - 60 }),
      { shell: `echo '${BROKEN.replace("-", "*").trim()}' > sum.js` },
      { text: "VERDICT — DONE" },
      { shell: "echo 'exports.sum = () => 5;' > sum.js" },
      { text: "VERDICT — DONE" },
      {
        text:
          "VERDICT — REQUEST CHANGES: it always gives 5\n\nsum.js:1, blocker: a and b are unused.",
      },
      { shell: `echo '${BROKEN.replace("-", "+").trim()}' > sum.js` },
      (body) => ({ write: [reportPathIn(body), REPORT] }),
      { text: "Done." },
      { text: "VERDICT — APPROVE" },
    ];
    const args =
      `--model Astra --task "Fix sum.js" --verify "node check.js" --reviewer Opus --fix-rounds 2`;
    console.log(`$ harness-subagent ${args}`);
    const { code } = await new Deno.Command(COMMAND[0], {
      args: [...COMMAND.slice(1), ...split(args)],
      cwd: box.project,
      clearEnv: true,
      env: box.env,
    }).spawn().status;
    console.log(`\n$ harness-subagent diff last\n${(await box.run(["diff", "last"])).stdout}`);
    return code;
  } finally {
    await model.close();
    await box.dispose();
  }
}

if (isWindows) {
  console.error("the demo needs Linux, macOS or WSL");
  process.exitCode = 1;
} else if (Deno.args[0] === "installed") process.exitCode = await demonstrate();
else {
  CLIS.forEach(installCli);
  const again = [Deno.execPath(), "run", "-qA", fileURLToPath(import.meta.url), "installed"];
  process.exitCode = succeeds(offline(again)) ? 0 : 1;
}
