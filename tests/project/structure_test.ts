import assert from "node:assert/strict";
import fs from "node:fs";
import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { PERMISSION_FLAGS } from "../../lib/permissions.ts";
import { isWindows, read, ROOT } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const SOURCES = fs.readdirSync(join(ROOT, "lib"), { recursive: true })
  .filter((path) => path.endsWith(".ts")).map((
    path,
  ) => [path.replaceAll("\\", "/"), read(ROOT, "lib", path)]);

/** Each folder may import only from the rows above its own. */
const LAYERS = [
  ["text"],
  ["system", "registry"],
  ["capture", "health", "spawn", "bridge"],
  ["work"],
  ["check"],
  ["store"],
  ["request"],
  ["run"],
  ["operations"],
  ["reply"],
  ["commands"],
  ["mcp"],
  ["cli"],
];
const layerOf = (folder) => LAYERS.findIndex((row) => row.includes(folder));
const matching = (pattern) =>
  SOURCES.filter(([, source]) => pattern.test(source)).map(([path]) => path);

test("imports between modules go one way", () => {
  let imports = 0;
  for (const [path, source] of SOURCES.filter(([path]) => path.includes("/"))) {
    const [own] = path.split("/");
    for (const [, target] of source.matchAll(/"(\.\.\/[\w./-]+\.ts)"/g)) {
      const [folder, below] = posix.join(posix.dirname(path), target).split("/");
      if (folder === own || below === undefined) continue;
      imports++;
      assert.ok(layerOf(folder) < layerOf(own), `${path} imports from ${folder}`);
    }
  }
  assert.ok(imports > 0);
});

test("only permissions.ts uses Deno, and only the registry knows which CLI runs", () => {
  assert.deepEqual(matching(/\bDeno\.\w/), ["permissions.ts"]);
  const naming = matching(/"(claude|codex|grok|agy|cursor|muse|gemini|opencode|copilot)"/);
  assert.deepEqual(naming.filter((path) => !path.startsWith("registry/")), []);
});

test("only the command line prints or hears signals, and only commands and the schema library load late", () => {
  const outsideCli = (pattern) => matching(pattern).filter((path) => !path.startsWith("cli/"));
  assert.deepEqual(outsideCli(/console\.|process\.(on|std|exit|cwd)|(?<!function )keepOnly\(/), []);
  assert.deepEqual(matching(/(?<![\w.])import\(["`]/).sort(), [
    "cli/lookup.ts",
    "commands/index.ts",
    "request/schema.ts",
  ]);
});

test("only the bridge loads the ACP library", () => {
  const importers = matching(/"@agentclientprotocol\/|"\.\.\/bridge\//);
  assert.deepEqual(importers.filter((path) => !path.startsWith("bridge/")), ["cli/bridge.ts"]);
});

test("deno.json grants what the modules need and nothing else", () => {
  const granted = Object.keys(JSON.parse(read(ROOT, "deno.json")).permissions.default);
  assert.deepEqual(granted, ["read", "write", "env", "run"]);
  assert.deepEqual(granted.map((name) => `--allow-${name}`), PERMISSION_FLAGS);
});

test("each command gives up what it does not need, even when started with everything", async (box) => {
  const probe = join(box.root, "probe.ts");
  fs.writeFileSync(
    probe,
    `import "${pathToFileURL(join(ROOT, "main.ts"))}";
    const deno = Deno.execPath();
    const actions = {
      write: () => Deno.writeTextFileSync("written", ""),
      run: () => new Deno.Command(deno, { args: ["--version"] }).outputSync(),
      net: () => Deno.listen({ hostname: "127.0.0.1", port: 0 }).close(),
    };
    const isDenied = (name) => { try { actions[name](); } catch (error) { return error.name === "NotCapable"; } };
    console.error("denied:", Object.keys(actions).filter(isDenied).join());`,
  );
  const command = [Deno.execPath(), "run", "-qA", "--config", join(ROOT, "deno.json"), probe];
  const denied = {
    limit: "write,run,net",
    models: "write,run,net",
    health: isWindows ? "net" : "write,net",
    quota: isWindows ? "net" : "write,net",
    status: "net",
    clean: "net",
  };
  for (const [name, expected] of Object.entries(denied)) {
    assert.equal(
      /denied: (.*)/.exec((await box.run([name], { command })).stderr)?.[1],
      expected,
      name,
    );
  }
});

test("without permissions, the command prints the line to use", async (box) => {
  const command = [Deno.execPath(), "run", join(ROOT, "main.ts")];
  await box.refused(["--model", "Astra", "--task", "x"], /start it as: deno run -P ".*main\.ts"/, {
    command,
  });
});
