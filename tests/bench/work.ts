/** `deno task bench:work [--files N]... [--disk]`: what a worktree, and a run in place, cost. */
import { parseArgs } from "node:util";
import { formatTable } from "../../lib/reply/table.ts";
import { findProgram } from "../../lib/system/find-program.ts";
import { COMMAND, Sandbox } from "../support/sandbox.ts";
import { said, sh } from "../support/work.ts";
import { medians, ms, stub, TASK } from "./timing.ts";

const { values } = parseArgs({
  options: {
    files: { type: "string", multiple: true, default: ["20000", "200000"] },
    disk: { type: "boolean" },
  },
});
const RUN = [...COMMAND, ...TASK];

/** Files of about 1 KB, 20 to a folder. */
function fill(box, top, count) {
  for (let n = 0; n < count; n++) {
    const folder = Math.floor(n / 20);
    box.write(
      `${top}/p${folder % 100}/d${folder}/f${n}.js`,
      `export const ${top} = ${n};\n`.repeat(40),
    );
  }
}

async function measure(count) {
  const box = new Sandbox();
  for (const tool of ["cp", "sync"]) box.link(tool, findProgram(tool));
  stub(box, "echo $$ >> edited");
  const [outsideGit] = medians(box, [RUN], 15);
  fill(box, "src", count);
  fill(box, "node_modules", count);
  box.repository({ ".gitignore": "node_modules/\n" });
  // As in a clone that is not brand new: packed, and with an index that is newer than the files.
  sh(box, "git gc -q; sleep 1; git status; sync");

  const status = [findProgram("git"), "status"];
  const [inPlace, gitStatus] = medians(
    box,
    [RUN, status],
    count > 50_000 ? 7 : 15,
    () => box.git("checkout", "edited"),
  );
  const copy = `'${box.folder("copies")}'/$$`;
  const byHand = `git worktree add -q --detach ${copy} && cp -a node_modules ${copy}`;
  // Copies are not deleted between rounds: ext4 is slow to reuse inodes that were just freed.
  const [worktree, plain] = medians(
    box,
    [[...RUN, "--worktree"], ["/bin/sh", "-c", byHand]],
    count > 50_000 ? 1 : 5,
    () => sh(box, "sync"),
  );
  await box.dispose();
  const added = inPlace - outsideGit;
  return [
    `${count} + ${count}`,
    ...[ms(worktree), ms(plain), (worktree / plain).toFixed(2)],
    ...[ms(added), ms(gitStatus), (added / gitStatus).toFixed(1)],
  ];
}

/** What the state directory holds afterwards, in MB. */
async function diskUse() {
  const box = new Sandbox();
  for (const tool of ["head", "du"]) box.link(tool, findProgram(tool));
  stub(box, "echo $$ > edited-$$");
  box.repository({ a: "1\n" });
  sh(box, "for n in 0 1 2 3 4 5 6 7 8 9; do head -c 25000000 /dev/urandom > data$n; done");
  for (let round = 0; round < 10; round++) {
    await said(box, ["apply", (await box.json([...TASK, "--worktree"])).id]);
  }
  const kilobytes = parseInt(sh(box, `du -sk '${box.state}'`));
  await box.dispose();
  return Math.round(kilobytes * 1024 / 1e6);
}

const rows = [["files", "--worktree run", "by hand", "x", "in place adds", "git status", "x"]];
for (const count of values.files) rows.push(await measure(Number(count)));
console.log(formatTable(rows));
if (values.disk) {
  console.log(`ten applied worktrees, 250 MB of untracked data: ${await diskUse()} MB`);
}
