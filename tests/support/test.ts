import { findProgram } from "../../lib/system/find-program.ts";
import { isWindows, Sandbox } from "./sandbox.ts";

const LIMIT_MS = 600_000;

/** What a test can need, and why it is skipped without. */
export const NEEDS = {
  posix: isWindows && "needs POSIX signals, links or sh",
  git: !findProgram("git") && "needs git",
  windows: !isWindows && "needs Windows",
};

/** A test with a sandbox of its own. A truthy entry in `unmet` is the reason to skip it. */
export function test(name, body, ...unmet) {
  const reason = unmet.find(Boolean);
  Deno.test({
    name: reason ? `${name} (skipped: ${reason})` : name,
    ignore: Boolean(reason),
    sanitizeOps: false,
    sanitizeResources: false,
    async fn() {
      const box = new Sandbox();
      try {
        await withinLimit(body(box));
      } finally {
        await box.dispose();
      }
    },
  });
}

/** A test that hangs fails by name, and the others still run. */
async function withinLimit(work) {
  let timer;
  const expired = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error("the test has not ended in 10 minutes")), LIMIT_MS);
  });
  await Promise.race([work, expired]).finally(() => clearTimeout(timer));
}

/** Runs cases side by side, each in its own sandbox: for those that mostly wait. */
export async function inParallel(cases, body) {
  const results = await Promise.allSettled(cases.map(async (each) => {
    const box = new Sandbox();
    try {
      await body(box, each);
    } catch (cause) {
      throw new Error(`in the case ${JSON.stringify(each)}`, { cause });
    } finally {
      await box.dispose();
    }
  }));
  const failure = results.find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
}
