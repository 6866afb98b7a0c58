/** The command line and the tools inside the test's own process, which spares a start of Deno. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { runCommandLine } from "../../lib/cli/index.ts";
import { loadTools, Toolbox } from "../../lib/mcp/toolbox.ts";
import { findHome } from "../../lib/store/home.ts";
import { wallClock } from "../../lib/system/clock.ts";
import { withShortcuts } from "./mcp-client.ts";
import { test } from "./test.ts";

function hostOf(box, { env: added, cwd = box.project } = {}) {
  const env = { ...box.env, ...added };
  return { env, cwd, home: findHome(env, cwd), clock: wallClock };
}

/** As `box.run`. With `screen`, such as `{ columns: 80, rows: 24 }`, the output is a terminal. */
export async function runHere(box, args, { input = "", screen, ...place } = {}) {
  const said = { stdout: "", stderr: "" };
  const output = (name) => ({
    print: (text) => void (said[name] += `${text}\n`),
    write: (data) => Promise.resolve(void (said[name] += data)),
    screen: () => screen,
  });
  const code = await runCommandLine(args, {
    host: () => hostOf(box, place),
    stdin: () => Readable.from([Buffer.from(input)]),
    stdout: output("stdout"),
    stderr: output("stderr"),
    keepOnly() {},
    interruptions: () => new AbortController().signal,
    ignoreHangUps() {},
  });
  return { code, ...said };
}

/** As `connect`, without the protocol. Like a plugin's server, it stands outside the project. */
export async function toolsHere(box, { env, cwd = box.root } = {}) {
  const toolbox = new Toolbox(hostOf(box, { env, cwd }), await loadTools());
  return withShortcuts(box, {
    list: () => toolbox.list(),
    async call(name, given = {}, { fails = false } = {}) {
      const { signal } = new AbortController();
      const { text, isError = false } = await toolbox.call({
        name,
        given,
        signal,
        onProgress() {},
      });
      assert.equal(isError, fails, text);
      assert.ok(Buffer.byteLength(text) < 20_000, `${Buffer.byteLength(text)} bytes`);
      return text;
    },
  });
}

/** A test in which `box.run`, `json`, `task` and `refused` stay in this process. It gets the tools. */
export function testHere(name, body, ...unmet) {
  test(name, async (box) => {
    box.run = (args, options) => runHere(box, args, options);
    await body(box, await toolsHere(box));
  }, ...unmet);
}

/** Writes the user's settings. */
export function configure(box, content) {
  fs.writeFileSync(join(box.folder("home", ".config", "harness-subagent"), "config.toml"), content);
}
