import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { exists, ROOT } from "../support/sandbox.ts";
import { assertChecksTheCopy, childWrites, contentsOf, sh, TOOLS, toolTest } from "./tools.ts";

const PACKAGES = "pip setuptools pytest pluggy iniconfig packaging pygments".split(" ");
const SETUPTOOLS =
  '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n';
const POETRY =
  '[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n';
const PROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.12"\n';
const TEST = "from shop import total\n\ndef test_total():\n    assert total() == 3\n";
const code = (value) => `def total():\n    return ${value}\n`;

function storyAt(path) {
  return { bug: { [path]: code("(") }, fix: { [path]: code("1 + 2") }, failure: /SyntaxError/ };
}
const STORY = storyAt("src/shop/__init__.py");

function pythonProject(box, pyproject, source = "src/shop/__init__.py") {
  const wheels = box.folder("wheels");
  const packer = join(ROOT, "tests", "toolchains", "wheels.py");
  execFileSync(join(TOOLS, "python"), [packer, wheels, ...PACKAGES], { env: box.env });
  Object.assign(box.env, { PIP_FIND_LINKS: wheels, UV_FIND_LINKS: wheels });
  box.repository({
    ".gitignore": ".venv\n__pycache__\n*.egg-info\n",
    "pyproject.toml": pyproject,
    [source]: code(3),
    "tests/test_total.py": TEST,
  });
}

/** uv only saves the seconds that pip takes to unpack; pip makes the editable install. */
function installWithPip(box, venv) {
  sh(
    box,
    `python -m venv --without-pip '${venv}' && uv pip install -q -p '${venv}' pip setuptools pytest`,
  );
  sh(box, `'${venv}/bin/pip' install -q --no-build-isolation -e .`);
}

function activate(box, venv) {
  box.env.VIRTUAL_ENV = venv;
  box.env.PATH = [join(venv, "bin"), box.env.PATH].join(delimiter);
}

toolTest("pip: an editable install in .venv, named by path or in .worktreeinclude", async (box) => {
  pythonProject(box, PROJECT + SETUPTOOLS);
  installWithPip(box, join(box.project, ".venv"));
  await assertChecksTheCopy(box, { ...STORY, verify: ".venv/bin/pytest -q" });
  box.write(".worktreeinclude", ".venv\n");
  await assertChecksTheCopy(box, { ...STORY, verify: "source .venv/bin/activate && pytest -q" });
});

toolTest(
  "pip: an active environment elsewhere, which a setup and the child install into",
  async (box) => {
    // Without a src folder, setuptools installs an import hook in place of a path.
    pythonProject(
      box,
      `${PROJECT + SETUPTOOLS}[tool.setuptools]\npackages = ["shop"]\n`,
      "shop/__init__.py",
    );
    const venv = join(box.home, "envs", "shop");
    installWithPip(box, venv);
    activate(box, venv);
    const story = { ...storyAt("shop/__init__.py"), verify: "pytest -q", untouched: [venv] };
    await assertChecksTheCopy(box, story);

    const before = contentsOf(venv);
    box.stub("codex", (cli) => {
      cli.sh("pip install -q --force-reinstall iniconfig && pip uninstall -qy pygments");
      cli.succeed(`VERDICT — ${cli.sh("cd / && python -c 'import shop; print(shop.__file__)'")}`);
    });
    const setup = "pip install -q --no-build-isolation -e .";
    const { verdict, worktree } = await box.task("codex", ["--worktree", "--setup", setup]);
    assert.equal(verdict, join(worktree.path, "shop", "__init__.py"));
    assert.deepEqual(contentsOf(venv), before);
  },
);

toolTest("pip: an environment that the check names by its path", async (box) => {
  pythonProject(box, PROJECT + SETUPTOOLS);
  installWithPip(box, join(box.home, "env"));
  childWrites(box, STORY.bug);
  const verify = "source ~/env/bin/activate && pytest -q";
  const { evidence, warnings } = await box.task("codex", ["--worktree", "--verify", verify], 1);
  assert.match(evidence, STORY.failure);
  assert.match(warnings[0], /still lead to your files.*env\/bin/);
});

toolTest("pip: an editable install with no virtual environment", async (box) => {
  pythonProject(box, PROJECT + SETUPTOOLS);
  const install = "pip install -q --no-build-isolation -e .";
  sh(box, `${install} --user`);
  await assertChecksTheCopy(box, {
    ...STORY,
    verify: "pytest -q",
    args: ["--setup", install],
    untouched: [join(box.home, ".local")],
  });
  assert.equal(exists(TOOLS, "../lib/python3.12/site-packages/shop-1.dist-info"), false);
});

toolTest("uv: uv run and uv sync, in a state directory with a space in its path", async (box) => {
  pythonProject(
    box,
    `${PROJECT}dependencies = ["pytest"]\n${SETUPTOOLS}[tool.uv]\nenvironments = ["sys_platform == 'linux'"]\n`,
  );
  box.env.HARNESS_SUBAGENT_HOME = join(box.root, "our state");
  sh(box, "uv sync -q");
  await assertChecksTheCopy(box, { ...STORY, verify: "uv run pytest -q" });
  const args = ["--setup", "uv venv -q && uv sync -q"];
  await assertChecksTheCopy(box, { ...STORY, verify: ". .venv/bin/activate && pytest -q", args });
});

toolTest("poetry: its environment lies outside the project, and is not active", async (box) => {
  pythonProject(box, PROJECT + POETRY);
  sh(box, "poetry install -q");
  const venv = sh(box, "poetry env info -p");
  sh(box, `uv pip install -q -p '${venv}' pytest`);
  assert.ok(venv.startsWith(box.home));
  const story = { ...STORY, verify: "poetry run pytest -q", untouched: [join(venv, "..")] };
  await assertChecksTheCopy(box, { ...story, args: ["--setup", "poetry install -q"] });
});

toolTest("pytest: a pass that needs a deleted, skipped or deselected test says so", async (box) => {
  pythonProject(box, PROJECT + SETUPTOOLS);
  box.write("tests/test_other.py", "def test_other():\n    pass\n");
  installWithPip(box, join(box.project, ".venv"));
  const bug = { "src/shop/__init__.py": code(4) };
  const skipped = `import pytest\n${TEST.replace("def", "@pytest.mark.skip\ndef")}`;
  const deselected = `${PROJECT + SETUPTOOLS}[tool.pytest.ini_options]\naddopts = "-k other"\n`;
  const cases = [
    [{ ...bug, "tests/test_total.py": null }, 1, ["--worktree"]],
    [{ ...bug, "pyproject.toml": deselected }, 1, ["--worktree"]],
    [{ "tests/test_total.py": `${TEST}# Reworded.\n` }, 0, ["--worktree"]],
    [{ ...bug, "tests/test_total.py": skipped }, 1, []],
  ];
  for (const [files, exitCode, where] of cases) {
    childWrites(box, files);
    const { verify, check } = await box.task("codex", [
      ...where,
      "--verify",
      ".venv/bin/pytest -q",
    ]);
    const paths = [Object.keys(files).at(-1)];
    assert.deepEqual(verify.original_tests, { paths, exit_code: exitCode }, check.detail);
  }
  assert.equal(fs.readFileSync(join(box.project, "tests/test_total.py"), "utf8"), skipped);
});

toolTest(
  "pip: links to the user's environment, and a package that the work renames",
  async (box) => {
    const pyproject =
      `${PROJECT}scripts.shop = "shop:total"\n${SETUPTOOLS}[tool.setuptools]\npackages = ["shop"]\n`;
    pythonProject(box, pyproject, "shop/__init__.py");
    const venv = join(box.home, "env");
    installWithPip(box, venv);
    const assertFails = async (verify) => {
      childWrites(box, { "shop/__init__.py": code("(") });
      const { evidence, warnings } = await box.task("codex", ["--worktree", "--verify", verify], 1);
      assert.match(`${evidence}\n${warnings}`, /SyntaxError[^]*still lead to your files/);
    };
    // This pattern does not match a link, so the link is one of the project's files.
    box.write(".gitignore", ".venv/\n__pycache__\n*.egg-info\n");
    fs.symlinkSync(venv, join(box.project, ".venv"));
    await assertFails(".venv/bin/pytest -q");
    fs.unlinkSync(join(box.project, ".venv"));

    const links = box.folder("home", ".local", "bin");
    fs.symlinkSync(join(venv, "bin", "shop"), join(links, "shop"));
    box.env.PATH += delimiter + links;
    await assertFails("shop");
    fs.unlinkSync(join(links, "shop"));

    box.write("Makefile", "test:\n\t$(HOME)/env/bin/pytest -q\n");
    await assertChecksTheCopy(box, { ...storyAt("shop/__init__.py"), verify: "make test" });

    activate(box, venv);
    childWrites(box, { "shop/__init__.py": null, "store/__init__.py": code(3) });
    const { id } = await box.task("codex", ["--worktree"]);
    const { code: exitCode, stderr } = await box.run(["apply", id, "--verify", "pytest -q"]);
    assert.match(`${exitCode} ${stderr}`, /^1 [^]*No module named 'shop'/);
  },
);

toolTest("pip: a pass names the packages that the child patched or uninstalled", async (box) => {
  pythonProject(box, PROJECT + SETUPTOOLS);
  installWithPip(box, join(box.project, ".venv"));
  box.stub("codex", (cli) => {
    cli.sh(`echo >> "$(.venv/bin/python -c 'import iniconfig; print(iniconfig.__file__)')"`);
    cli.sh("uv pip uninstall -q -p .venv setuptools");
    cli.succeed();
  });
  const { check } = await box.task("codex", ["--worktree", "--verify", "true"]);
  assert.match(
    check.outside_work.join("\n"),
    /^iniconfig in your own .*\nsetuptools \(uninstalled[^\n]*$/,
  );
  const inPlace = await box.task("codex", ["--verify", "true"]);
  assert.deepEqual(inPlace.check.outside_work, ["site-packages/iniconfig"]);
});

toolTest("poetry: each project below the root gets its own environment", async (box) => {
  const files = ["api", "shop"].flatMap((name) => [
    [`${name}/pyproject.toml`, PROJECT.replace("shop", name) + POETRY],
    [`${name}/src/${name}/__init__.py`, code(3)],
  ]);
  box.repository({ ".gitignore": "__pycache__\n", ...Object.fromEntries(files) });
  sh(box, "poetry -C api install -q && poetry -C shop install -q");
  await assertChecksTheCopy(box, {
    ...storyAt("shop/src/shop/__init__.py"),
    verify: "cd shop && poetry run python -c 'import shop'",
    untouched: [join(box.home, ".cache", "pypoetry", "virtualenvs")],
  });
});
