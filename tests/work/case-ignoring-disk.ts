/** A disk that ignores case, as those of macOS and Windows do: exFAT, on a loop device. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../lib/system/find-program.ts";
import { workTest } from "../support/work.ts";

const TOOLS = ["losetup", "mkfs.exfat", "mount.exfat-fuse", "umount"];
const isPossible = process.platform === "linux" && process.getuid() === 0 &&
  fs.existsSync("/dev/fuse") && TOOLS.every((tool) => findProgram(tool));

function run(program, ...args) {
  const { status, stdout, stderr } = spawnSync(findProgram(program), args, { encoding: "utf8" });
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

/** A `workTest` whose project and state directory lie on such a disk. */
export function caseTest(name, body) {
  workTest(name, async (box) => {
    const [image, disk] = [join(box.root, "image"), box.folder("disk")];
    fs.writeFileSync(image, "");
    fs.truncateSync(image, 128 * 1024 * 1024);
    run("mkfs.exfat", image);
    const device = run("losetup", "--find", "--show", image);
    try {
      run("mount.exfat-fuse", device, disk);
      box.project = box.folder("disk", "project");
      box.state = box.env.HARNESS_SUBAGENT_HOME = join(disk, "state");
      await Promise.resolve(body(box)).finally(() => run("umount", "--lazy", disk));
    } finally {
      run("losetup", "--detach", device);
    }
  }, !isPossible && "needs root, exfat-fuse and exfatprogs");
}
