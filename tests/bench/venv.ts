/** `deno task bench:venv`: what a large virtual environment adds to a run in a worktree. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { formatTable } from "../../lib/reply/table.ts";
import { COMMAND, Sandbox } from "../support/sandbox.ts";
import { medians, ms, stub, TASK } from "./timing.ts";

const [PACKAGES, FILES, FILE_BYTES] = [250, 100, 19_000];
const SITE = ".venv/lib/python3.12/site-packages";

/** 25,000 modules of 475 MB, 50 scripts, and one program of 25 MB as ruff's is. */
function fillEnvironment(box) {
  box.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
  box.write(".venv/bin/linter", new Uint8Array(25e6));
  box.write(`${SITE}/__editable__.shop.pth`, `${join(box.project, "src")}\n`);
  const module = "#".repeat(FILE_BYTES);
  for (let index = 0; index < PACKAGES; index++) {
    const paths = Array.from({ length: FILES }, (_, file) => `p${index}/m${file}.py`);
    for (const path of paths) box.write(`${SITE}/${path}`, module);
    const metadata = `${SITE}/p${index}-1.dist-info`;
    box.write(
      `${metadata}/RECORD`,
      paths.map((path) => `${path},sha256=${"x".repeat(43)},1\n`).join(""),
    );
    for (
      const name of ["METADATA", "WHEEL", "INSTALLER", "REQUESTED", "top_level.txt", "LICENSE"]
    ) {
      box.write(`${metadata}/${name}`, "x".repeat(name === "METADATA" ? 10_000 : 100));
    }
    if (index < 50) box.write(`.venv/bin/p${index}`, `#!${box.project}/.venv/bin/python\n`);
  }
}

async function measure(hasEnvironment) {
  const box = new Sandbox();
  stub(box, hasEnvironment ? `test -e ${SITE}/p0-1.dist-info || exit 1` : "");
  box.repository({ ".gitignore": ".venv\n", "src/shop.py": "" });
  if (hasEnvironment) fillEnvironment(box);
  const [median] = medians(box, [[...COMMAND, ...TASK, "--worktree"]], 9);
  await box.dispose();
  return median;
}

const [without, large] = [await measure(false), await measure(true)];
console.log(formatTable([
  ["--worktree run", "with 500 MB in .venv", "adds"],
  [ms(without), ms(large), ms(large - without)],
]));
assert.ok(large - without < 2000, "a virtual environment must add under two seconds");
