import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { watchChanges } from "../../lib/workspace/changes.ts";
import { Git } from "../../lib/workspace/git.ts";
import { findRepository } from "../../lib/workspace/repository.ts";
import { testsOf } from "../support/module-test.ts";
import { NEEDS } from "../support/test.ts";

const test = testsOf("workspace");

for (const layout of [[], ["--object-format=sha256"]]) {
  test(
    `changes are seen in a split index, and past the budget for contents ${layout}`,
    async () => {
      const root = fs.realpathSync(Deno.makeTempDirSync());
      const write = (name, text) => fs.writeFileSync(join(root, name), text);
      const git = new Git(root, { GIT_CONFIG_GLOBAL: join(root, "none") });
      await git.run(["init", "-q", ...layout]);
      for (const name of ["staged", "staged too", "untracked", "untracked too"]) write(name, "1");
      await git.run(["update-index", "--add", "--split-index", "staged", "staged too"]);
      const listChanges = await watchChanges(await findRepository(root), { bytes: 0, files: 0 });
      assert.deepEqual(await listChanges(), []);
      write("staged", "2");
      write("untracked", "2");
      assert.deepEqual(await listChanges(), ["staged", "untracked"]);

      fs.mkdirSync(join(root, "ignored"));
      write(".gitignore", "ignored/");
      assert.equal(await findRepository(join(root, "ignored")), undefined);
      fs.rmSync(root, { recursive: true });
    },
    NEEDS.git,
  );
}
