import { configure, testHere } from "../support/in-process.ts";
import { read, ROOT } from "../support/sandbox.ts";
import { NEEDS } from "../support/test.ts";

testHere("the example on the settings page gives a launch in its project", async (box) => {
  for (const name of ["claude", "codex"]) box.stub(name);
  box.repository();
  const [, example] = /```toml\n([^]*?)```/.exec(read(ROOT, "references/settings.md"));
  configure(box, example.replace('"~/code/shop"', `'${box.project}'`));
  await box.json(["--task", "Fix the parser", "--dry-run"]);
}, NEEDS.git);
