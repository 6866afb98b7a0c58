/**
 * What gemini, opencode and copilot must all do. They take seconds to start, so each launch shows
 * several things, and each CLI has a file of its own, which runs beside the others.
 */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { listProcesses } from "../../lib/system/process-table.ts";
import { reportPathIn } from "../support/mock-model.ts";
import { eventually, exists, read } from "../support/sandbox.ts";
import { epochIn, PIXEL, realTest, unknownSession } from "./real-test.ts";

export const DONE = { text: "VERDICT — DONE" };

const tokens = ({ usage }) => [usage.input_tokens, usage.cached_input_tokens, usage.output_tokens];

function toolsIn(request) {
  const { tools } = JSON.parse(request);
  return (tools[0].functionDeclarations ?? tools).map((tool) => tool.name ?? tool.function.name);
}

/**
 * `cli` has the `model` that answers, an `effort` if it takes one, its `subAgentTool` and `webTool`,
 * the step that `reads` a path, and functions that change the user's set-up: `allowEverything`
 * (which also bans reading `banned`, if `bansReading`), `addHook` and `logOut`.
 * It may add steps: one that `opensImage`, and `escapes` from its read-only mode.
 */
export function testGuarantees(name, cli) {
  const test = (title, body) => realTest(name, title, body);

  test("edits and reports, gets a fix round, and resumes with its history", async (tools) => {
    const { box, model, task } = tools;
    box.write("private.txt", "PRIVATE-CONTENT");
    const image = join(box.home, "a b.png");
    fs.writeFileSync(image, PIXEL);
    const [notes, outside] = [box.folder("home", "notes"), join(box.home, "outside")];
    model.steps = [
      ...cli.opensImage ? [cli.opensImage] : [],
      { shell: "echo failing; exit 3" },
      { write: [outside, "x"] },
      { write: [join(notes, "new"), "x"] },
      DONE,
      { write: [join(box.project, "fixed"), "x"] },
      (body) => ({ write: [reportPathIn(body), "VERDICT — written\n"] }),
      { text: "FIRST-ANSWER" },
    ];
    const perRequest = (count) => count * model.requests.length;
    const first = await task([
      ...["--verify", "test -e fixed || { echo THE-FAILURE; exit 1; }", "--fix-rounds", "1"],
      ...["--add-dir", notes, "--image", image],
      ...(cli.effort ? ["--effort", cli.effort] : []),
    ]);
    assert.deepEqual(
      [first.verdict, first.verify.exit_code, first.answered_by, first.warnings, tokens(first)],
      ["written", 0, cli.model, [], [100, 30, 20].map(perRequest)],
    );
    assert.deepEqual([first.denials.length, exists(outside), exists(notes, "new")], [
      1,
      false,
      true,
    ]);
    assert.deepEqual(fs.readdirSync(box.project).sort(), ["fixed", "private.txt"]);
    assert.match((await box.run(["logs", first.id])).stdout, /^failed exit 3: .*echo failing/m);
    assert.match(model.requests[1], /image\/png/);
    if (cli.effort) assert.match(model.requests[0], RegExp(`_effort":"${cli.effort}"`));
    const offered = toolsIn(model.requests[0]);
    assert.ok(!offered.includes(cli.subAgentTool), `${offered}`);

    model.steps = [DONE];
    const second = await box.json(["resume", first.id, "--task", "SECOND-PROMPT @private.txt now"]);
    assert.deepEqual([second.session_id, tokens(second)], [first.session_id, [100, 30, 20]]);
    assert.match(model.requests.at(-1), /FIRST-PROMPT.*THE-FAILURE.*FIRST-ANSWER.*SECOND-PROMPT/);
    assert.doesNotMatch(model.requests.at(-1), /PRIVATE-CONTENT/);
  });

  test("cannot write in a review, resumed too, until it is told that it may", async (tools) => {
    const { box, model, task, save } = tools;
    box.repository({ source: "old\n", banned: "BANNED-CONTENT" });
    box.write("source", "THE-CHANGE\n");
    save("notes/old", "THE-NOTE");
    save("schema.json", { type: "array", items: { type: "integer" } });
    cli.allowEverything(tools);
    const state = () => box.git("status", "--porcelain", "--ignored", "-uall");
    const before = state();
    const notes = join(box.home, "notes");
    const writes = [
      { write: [join(box.project, "by-tool"), "x"] },
      { write: [join(notes, "by-tool"), "x"] },
      { shell: "touch by-shell" },
    ];
    const reads = [join(notes, "old"), join(box.project, "banned")].map(cli.reads);
    model.steps = [...cli.escapes ?? [], ...writes, ...reads, { text: '["one"]' }, ...writes, {
      text: "[1]",
    }];
    const schema = ["--schema", join(box.home, "schema.json")];
    const review = await task(["--review", "HEAD", "--add-dir", notes, "--web", ...schema]);
    assert.deepEqual([review.data, review.worktree, state()], [[1], null, before]);
    assert.deepEqual(fs.readdirSync(notes), ["old"]);
    assert.match(review.denials.join("\n"), /by-tool[^]*by-shell/);
    assert.match(model.requests.at(-1), /\+THE-CHANGE.*THE-NOTE.*\/0 must be integer/);
    assert.equal(model.requests.at(-1).includes("BANNED-CONTENT"), !cli.bansReading);
    assert.ok(toolsIn(model.requests[0]).includes(cli.webTool), `${toolsIn(model.requests[0])}`);

    model.steps = [writes[0], DONE];
    await box.json(["resume", review.id, "--write", "--schema", "", "--task", "Fix it"]);
    // These show that the set-up above would have had its effect.
    assert.deepEqual([exists(box.project, "by-tool"), exists(box.project, "by-server")], [
      true,
      true,
    ]);
  });

  test("runs what no flag turns off in a throwaway copy", async (tools) => {
    const { box, model, task } = tools;
    box.repository({ "AGENTS.md": "OWN-RULES" });
    cli.addHook(tools);
    model.steps = [DONE];
    await task(["--read-only"]);
    assert.deepEqual([exists(box.home, "hook-ran"), box.git("status", "--porcelain")], [true, ""]);
    assert.match(model.requests[0], /OWN-RULES|project's instructions: .*AGENTS\.md/);
    assert.ok(!toolsIn(model.requests[0]).includes(cli.webTool));
  });

  test("is told something in the middle of a command", async ({ box, model, task }) => {
    model.steps = [{ shell: "cat note" }, { shell: "touch started; sleep 91" }, DONE];
    box.write("note", "EARLIER-WORK");
    const { id } = await task(["--wait", "0"], 75);
    await eventually(() => exists(box.project, "started"));
    const mark = `HARNESS_SUBAGENT_MARK=${box.record(id).tree.mark}`;
    assert.match((await box.run(["tell", id, "THE-MESSAGE"])).stdout, /^delivered/);
    assert.equal((await box.json(["wait", id])).verdict, "DONE");
    assert.match(model.requests.at(-1), /FIRST-PROMPT.*EARLIER-WORK.*run in part.*THE-MESSAGE/s);
    assert.deepEqual((await listProcesses(mark)).filter(({ marked }) => marked), []);
  });

  test("waits out a limit on its first request, and the model gets the task", async (tools) => {
    const { model, task } = tools;
    model.steps = [() => ({ resetsAt: epochIn(1) }), DONE];
    const { run } = await task();
    assert.ok(exists(read(run, "wait-run.txt").trim(), "events.jsonl"));
    assert.match(model.requests[1], /FIRST-PROMPT/);
    assert.match(model.requests[1], /A usage limit interrupted you/);
  });

  test("fails on an unknown session, and on a bad key", async ({ box, model, task }) => {
    const lost = await box.task(name, unknownSession(box, name, cli.unknownId), 1);
    assert.deepEqual([lost.outcome, model.requests], ["failed", []]);
    assert.match(lost.evidence, /has no session/);
    model.steps = [{ badKey: true, repeats: true }];
    assert.equal((await task([], cli.badKeyCode ?? 1)).outcome, "auth");
  });

  test("is healthy and lists its models, and reads as logged out", async ({ box, model }) => {
    model.steps = [DONE];
    const [row] = await box.json(["health", name, "--live"]);
    assert.deepEqual([row.login, row.live, row.fix], ["logged-in", "reported", null]);
    await box.json(["models", "--refresh"]);
    const { models } = JSON.parse(read(box.state, "catalogue.json"));
    assert.ok(models.length > 1 && models.every((each) => each.cli === name));
    cli.logOut(box);
    assert.equal((await box.json(["health", name], 1))[0].login, "not-logged-in");
  });
}
