/**
 * A virtual environment that lies over another installation. It has that one's scripts, metadata
 * and editable installs, led into the copy, and reads the packages where they are. So it is small,
 * and an installer, which follows the metadata, changes nothing in the other.
 */
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { quote } from "shlex";
import { orUndefined } from "../../errors.ts";
import {
  chunksOf,
  linkStatus,
  namesIn,
  readOrEmpty,
  realPath,
  remove,
} from "../../system/files.ts";
import { type Environment, isWindows, pathWithin } from "../../system/platform.ts";
import { probe } from "../../system/probe.ts";
import { lastLines } from "../../text/display.ts";
import { MINUTE } from "../../text/duration.ts";
import { type Copy, counterpartOf, mentionsOf, type Stays } from "../copy.ts";
import { FINDER, type Installation, SCRIPTS, virtualEnvironmentAt } from "./installation.ts";

/**
 * Python reads `.pth` files by name. Others may import from the packages below, so the first adds
 * those; an install in the overlay must win over them, so the last moves them to the end.
 */
const [FIRST_PTH, LAST_PTH] = ["!overlay.pth", "~overlay.pth"];
const PYTHON_SHEBANG = /^#!(\/[^\n]*\/(?:python|pypy)[\d.]*)( -\w+)?\r?\n/;

export function isOverlay({ sites }: Installation): boolean {
  return sites.some((site) => linkStatus(join(site, FIRST_PTH)));
}

/** Builds beside `target` and renames, so that a kill leaves no half of an environment. */
export async function buildOverlay(
  base: Installation,
  target: string,
  copy: Copy,
  stays: Stays,
  env: Environment,
): Promise<void> {
  const draft = `${target}.draft`;
  remove(draft);
  fs.mkdirSync(join(draft, SCRIPTS), { recursive: true });
  fs.writeFileSync(join(draft, ".gitignore"), "*\n");
  const overlay = new Overlay(base, target, copy, stays);
  if (base.interpreter) await createEmpty(base.interpreter, draft, env);
  else copySkeleton(base, draft);
  for (const folder of base.scripts) overlay.copyScripts(folder, join(draft, SCRIPTS));
  for (const site of virtualEnvironmentAt(draft).sites) {
    overlay.fillSite(
      site,
      base.interpreter ? base.sites : [join(base.prefix, relative(draft, site))],
    );
  }
  fs.renameSync(draft, target);
}

async function createEmpty(program: string, folder: string, env: Environment): Promise<void> {
  const args = ["-I", "-m", "venv", "--without-pip", folder];
  const { code, stderr } = await probe({ program, args, env }, MINUTE);
  if (code !== 0) throw new Error(`${program} -m venv failed: ${lastLines(stderr, 1)}`);
  // They name the draft, and nobody knows of this environment to activate it.
  for (const name of namesIn(join(folder, SCRIPTS))) {
    if (/activate/i.test(name)) remove(join(folder, SCRIPTS, name));
  }
}

function copySkeleton({ prefix, sites }: Installation, draft: string): void {
  fs.copyFileSync(join(prefix, "pyvenv.cfg"), join(draft, "pyvenv.cfg"));
  for (const site of sites) fs.mkdirSync(join(draft, relative(prefix, site)), { recursive: true });
  if (linkStatus(join(prefix, "lib64"))) fs.symlinkSync("lib", join(draft, "lib64"));
}

class Overlay {
  readonly #prefixes: RegExp;

  constructor(
    private readonly base: Installation,
    private readonly target: string,
    private readonly copy: Copy,
    private readonly stays: Stays,
  ) {
    this.#prefixes = mentionsOf(base.prefix, realPath(base.prefix));
  }

  /** Of an interpreter's folder, which may be /usr/bin, only the Python scripts. */
  copyScripts(from: string, to: string): void {
    const { interpreter } = this.base;
    for (const name of namesIn(from)) {
      const [source, script] = [join(from, name), join(to, name)];
      const status = linkStatus(source);
      if (linkStatus(script) || !status || status.isDirectory()) continue;
      if (status.isSymbolicLink()) {
        if (!interpreter) fs.symlinkSync(this.#linkTarget(source), script);
        continue;
      }
      const [start = Buffer.alloc(0)] = orUndefined(() => {
        const [first] = chunksOf(source);
        return [first];
      }) ?? [];
      const python = PYTHON_SHEBANG.exec(start.toString("utf8", 0, 1024))?.[1];
      const isOwn = python &&
        orUndefined(() => realPath(python) === realPath(interpreter ?? python));
      if (interpreter && !isOwn) continue;
      if (start.includes(0)) fs.copyFileSync(source, script, fs.constants.COPYFILE_FICLONE);
      else fs.writeFileSync(script, this.#script(readOrEmpty(source)), { mode: status.mode });
    }
  }

  fillSite(site: string, below: readonly string[]): void {
    for (const folder of below) {
      for (const name of namesIn(folder).filter((name) => !linkStatus(join(site, name)))) {
        const [source, target] = [join(folder, name), join(site, name)];
        const rewrite = (change: (text: string) => string): void =>
          fs.writeFileSync(target, change(readOrEmpty(source)));
        if (name.endsWith(".dist-info")) this.#copyMetadata(source, target);
        else if (/\.(pth|egg-link)$/.test(name)) rewrite((text) => this.#paths(text, folder));
        else if (FINDER.test(name)) rewrite((text) => this.#code(text));
        else if (name === "_virtualenv.py") rewrite((text) => text);
      }
    }
    // An overlay may lie over another, as a scratch copy's does over a worktree's.
    const all = below.flatMap((folder) =>
      [folder, ...readOrEmpty(join(folder, FIRST_PTH)).split("\n")].filter(Boolean)
    );
    fs.writeFileSync(join(site, FIRST_PTH), `${all.join("\n")}\n`);
    fs.writeFileSync(
      join(site, LAST_PTH),
      `import sys; sys.path.sort(key=${JSON.stringify(all)}.__contains__)\n`,
    );
  }

  #linkTarget(link: string): string {
    const target = fs.readlinkSync(link);
    if (!/[\\/]/.test(target)) return target;
    const absolute = resolve(dirname(link), target);
    const inside = pathWithin(dirname(link), absolute);
    return inside ?? absolute;
  }

  #script(text: string): string {
    const shebang = PYTHON_SHEBANG.exec(text);
    if (shebang) {
      // A shebang can hold no space and few bytes. This form, pip's own, is sh and Python at once.
      const python = quote(join(this.target, SCRIPTS, "python"));
      const start = `#!/bin/sh\n'''exec' ${python}${shebang[2] ?? ""} "$0" "$@"\n' '''\n`;
      return start + text.slice(shebang[0].length);
    }
    return text.replace(
      this.#prefixes,
      (_, at: number) =>
        isWindows || /["']/.test(text[at - 1] ?? "") ? this.target : quote(this.target),
    );
  }

  /** An installer deletes what `RECORD` names, so no path in it may lead to the user's files. */
  #copyMetadata(source: string, target: string): void {
    if (!fs.statSync(source, { throwIfNoEntry: false })?.isDirectory()) return;
    fs.mkdirSync(target);
    const urlOf = (path: string): string => pathToFileURL(path).href;
    const { from, to } = this.copy;
    for (const entry of fs.readdirSync(source, { withFileTypes: true })) {
      const [file, copied] = [join(source, entry.name), join(target, entry.name)];
      if (entry.name === "RECORD") {
        const lines = readOrEmpty(file).replace(this.#prefixes, () => this.target).split("\n");
        const isOutside = (line: string): boolean =>
          /^"?([a-z]:)?[\\/]/i.test(line) && !line.includes(this.target);
        fs.writeFileSync(copied, lines.filter((line) => !isOutside(line)).join("\n"));
      } else if (entry.name === "direct_url.json") {
        const urls = mentionsOf(urlOf(from), `file://${from}`);
        fs.writeFileSync(copied, readOrEmpty(file).replace(urls, () => urlOf(to)));
      } else if (!entry.isDirectory()) fs.copyFileSync(file, copied);
    }
  }

  /** A line of a `.pth` file is a comment, code, or a path from the file's folder. */
  #paths(text: string, folder: string): string {
    return text.replace(/^[^#\r\n].*/gm, (line) => {
      if (/^import[ \t]/.test(line)) return this.#code(line);
      return isAbsolute(line) ? this.#inCopy(line) : resolve(folder, line);
    });
  }

  #code(text: string): string {
    const { source, flags } = mentionsOf(this.copy.from);
    return text.replace(new RegExp(`${source}[^'"\\n]*`, flags), (path) => {
      const moved = this.#inCopy(path);
      return isWindows ? resolve(moved).replaceAll("\\", "/") : moved;
    });
  }

  #inCopy(path: string): string {
    const counterpart = counterpartOf(this.copy, path);
    return counterpart !== undefined && !this.stays(path, counterpart) ? counterpart : path;
  }
}
