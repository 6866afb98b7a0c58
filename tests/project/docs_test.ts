import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { split } from "shlex";
import { resultSchema } from "../../lib/capture/result.ts";
import { VERSION } from "../../lib/version.ts";
import { MODELS_PAGE, modelsPage } from "../../scripts/models-page.ts";
import { exists, read, ROOT } from "../support/sandbox.ts";
import { NEEDS, test } from "../support/test.ts";

const PAGES = [
  "README.md",
  "SKILL.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...fs.readdirSync(join(ROOT, "references"), { recursive: true })
    .filter((name) => name.endsWith(".md")).map((name) => `references/${name}`),
];
const OURS =
  /^(?:harness-subagent(?:\.exe)?|(?:deno|npx(?:\.cmd)? -y deno@[\d.]+) run -q -P SKILL_DIR\/main\.ts) (.*)/;

for (const page of ["README.md", "SKILL.md"]) {
  test(
    `every command in ${page} runs`,
    async (box) => {
      const replies = {
        "auth status": {},
        "login status": {},
        models: { out: "You are logged in" },
      };
      const child = (cli) => cli.succeed(`VERDICT — ${cli.reportPath ? "DONE" : "APPROVE"}`);
      for (const name of ["claude", "codex", "grok"]) box.stub(name, child, { replies });
      fs.writeFileSync(join(box.bin, "npm"), "#!/bin/sh\n", { mode: 0o755 });
      box.repository({ "brief.md": "Review it", "first.md": "One", "second.md": "Two" });
      box.git("branch", "-M", "main");
      box.write("uncommitted", "for a review");
      const { tasks } = JSON.parse(read(ROOT, "deno.json"));
      const lines = [...read(ROOT, page).matchAll(/```(?:sh|powershell)\n([^]*?)\n```/g)].flatMap((
        [, block],
      ) => block.split("\n"));
      assert.ok(lines.length > 0);
      let runs = [];
      for (const line of lines) {
        // CI runs the tasks themselves.
        if (/ task ([\w:]+)/.exec(line)?.[1] in tasks) continue;
        const losers = runs.slice(1);
        const named = (word) =>
          word === "LOSER" ? losers.shift() : ["RUN", "WINNER"].includes(word) ? runs[0] : word;
        const { code, stdout, stderr } = await box.run(split(OURS.exec(line)[1]).map(named));
        assert.equal(code, line.includes("--wait 0") ? 75 : 0, `${line}\n${stdout}${stderr}`);
        const started = Array.from(stderr.matchAll(/run (\S+) started/g), ([, id]) => id);
        if (started.length > 0) runs = started;
      }
    },
    NEEDS.posix,
    NEEDS.git,
  );
}

test("the models page is the one that the table gives", () => {
  assert.equal(read(MODELS_PAGE), modelsPage());
});

const anchorsIn = (text) =>
  Array.from(
    text.matchAll(/^#+ (.*)/gm),
    ([, heading]) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"),
  );

test("links lead to files and headings", () => {
  for (const page of PAGES) {
    const links = read(ROOT, page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g);
    for (const [link, path, anchor] of links) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(exists(ROOT, target), `${page}: ${link}`);
      if (anchor) assert.ok(anchorsIn(read(ROOT, target)).includes(anchor), `${page}: ${link}`);
    }
  }
});

test("versions agree", () => {
  const everything = [
    ...PAGES,
    "scripts/start.sh",
    "package.json",
    ".ci/run",
    ".github/workflows/test.yml",
    ".github/workflows/release.yml",
  ]
    .map((page) => read(ROOT, page)).join("\n");
  assert.equal(new Set(everything.match(/(?<=deno@|deno-version: )[\d.]+/g)).size, 1);
  for (const named of everything.match(/(?<=harness-subagent-)[\d.]+(?=\.tgz)/g) ?? []) {
    assert.equal(named, VERSION);
  }
  for (const manifest of ["package.json", ".claude-plugin/plugin.json"]) {
    assert.equal(JSON.parse(read(ROOT, manifest)).version, VERSION, manifest);
  }
  assert.ok(read(ROOT, "CHANGELOG.md").includes(`## ${VERSION}`));
});

test("the manual names every field of the result", () => {
  for (const field of Object.keys(resultSchema.shape)) {
    assert.ok(read(ROOT, "references/result.md").includes(`\`${field}\``), field);
  }
});

test("the skill's front matter is valid, and its evals are whole", () => {
  const front = read(ROOT, "SKILL.md").split("---\n")[1];
  assert.deepEqual(front.match(/^\w+/gm), ["name", "description", "license", "compatibility"]);
  assert.ok(/description:([^]*?)^license/m.exec(front)[1].length <= 1024);
  const { skill_name, evals } = JSON.parse(read(ROOT, "tests/evals.json"));
  assert.ok(front.startsWith(`name: ${skill_name}\n`));
  assert.ok(
    evals.length >= 10 &&
      evals.every((each) => each.prompt && each.expected_output && each.expectations.length),
  );
});
