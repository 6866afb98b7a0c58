/** A project and a state directory as an earlier release left them. */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { read, ROOT } from "../support/sandbox.ts";

export function readFixture(name) {
  return JSON.parse(read(ROOT, "tests/fixtures", name));
}

export function unpack(box, files) {
  box.repository();
  fs.rmSync(join(box.project, ".git"), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const path = join(box.root, name);
    fs.mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (content.base64) fs.writeFileSync(path, Buffer.from(content.base64, "base64"));
    else if (!name.endsWith("/")) fs.writeFileSync(path, content.replaceAll("$ROOT", box.root));
  }
}
