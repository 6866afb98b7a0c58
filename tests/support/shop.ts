/** The project and the scripted children that the guide shows. */
import fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../lib/system/find-program.ts";

const TEST = `const assert = require("node:assert");
const test = require("node:test");
const { total } = require("./cart.js");

test("adds up the prices", () => assert.strictEqual(total([2, 3]), 5));
test("an empty cart is free", () => assert.strictEqual(total([]), 0));
`;

/** Each stub acts on what its prompt asks for. */
const child = (cli) => {
  const asks = (words) => cli.prompt.includes(words);
  const cart = (body) => cli.write("cart.js", `exports.total = ${body};\n`);
  const { name } = cli.data;
  const adds = "(prices) => prices.reduce((a, b) => a + b, 0)";
  const done = (
    file,
    code,
    how,
  ) => (cli.write(file, `${code}\n`), cli.succeed(`VERDICT — DONE\n\n${how}`));
  if (asks("You review the changes that the other agent made")) {
    return cli.succeed(
      asks("Math.max")
        ? "VERDICT — APPROVE"
        : "VERDICT — REQUEST CHANGES\n\ndiscount.js:1, major: the price can fall below 0.",
    );
  }
  if (asks("A review of the work asks for changes")) {
    return done(
      "discount.js",
      "exports.less = (sum, off) => Math.max(sum - off, 0);",
      "A discount now stops at 0.",
    );
  }
  if (asks("Add a discount")) {
    return done("discount.js", "exports.less = (sum, off) => sum - off;", "Added.");
  }
  if (asks("Add a receipt")) {
    return done("receipt.js", 'require("./tax.js");', "It lists the tax too.");
  }
  if (asks("Add tax")) return done("tax.js", "exports.rate = 0.2;", "The rate is in tax.js.");
  if (asks("Add shipping")) return cli.succeed("VERDICT — NEEDS INPUT: flat rate, or by weight?");
  if (asks("YOUR ANSWER")) return done("shipping.js", "exports.fee = 5;", "A flat rate.");
  if (asks("You review")) {
    return cli.succeed(
      name === "claude"
        ? "VERDICT — REQUEST CHANGES: no rounding\n\ncart.js:1, major: 0.1 + 0.2 gives 0.30000000000000004."
        : "VERDICT — APPROVE\n\nNo findings. Both cases have a test.",
    );
  }
  if (asks("The check failed")) {
    cart(adds);
    return cli.succeed(
      "VERDICT — DONE: the total is right\n\ntotal() subtracted. It now adds, starting from 0.",
    );
  }
  if (asks("Fix the total")) {
    cart("(prices) => prices.reduce((a, b) => a + b)");
    return cli.succeed("VERDICT — DONE");
  }
  if (asks("Round")) {
    const sum = "sum(prices)";
    const [body, how] = {
      claude: [`Math.round(${sum} * 100) / 100`, "Rounds the sum once, at the end."],
      codex: [`Number(${sum}.toFixed(2))`, "Uses toFixed, and turns the text back into a number."],
      grok: [`${sum}.toFixed(2)`, "Uses toFixed."],
    }[name];
    cart(`${adds};\nconst sum = exports.total;\nexports.total = (prices) => ${body}`);
    return cli.succeed(`VERDICT — DONE\n\n${how}`);
  }
  if (name !== "codex" || !asks("Write a README")) {
    return done("README.md", "# Shop\n\nAdds up a cart.", "Finished the README that was begun.");
  }
  cli.init();
  cli.write("README.md", "# Shop\n");
  cli.fail("You've hit your usage limit. Try again in 3 hours.");
};

export function openShop(box) {
  box.project = box.folder("home", "shop");
  box.env.HARNESS_SUBAGENT_HOME = box.state = join(box.home, ".local/state/harness-subagent");
  box.repository({
    "cart.js": "exports.total = (prices) => prices.reduce((a, b) => a - b);\n",
    "test.js": TEST,
  });
  box.link("node", findProgram("node"));
  fs.writeFileSync(join(box.bin, "npm"), "#!/bin/sh\nexec node --test-reporter=tap test.js\n", {
    mode: 0o755,
  });
  for (const name of ["claude", "codex", "grok"]) box.stub(name, child, { data: { name } });
}
