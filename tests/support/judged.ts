import { Buffer } from "node:buffer";
import { judge } from "../../lib/capture/judge.ts";
import { Transcript } from "../../lib/capture/transcript.ts";
import { resolveAdapter } from "../../lib/registry/clis.ts";

/** When the streams in tests/fixtures were recorded. */
export const NOW = Date.parse("2026-12-31T05:10:00Z");

/** A CLI's stdout, given as text or as events, read but not yet finished. */
export function transcriptOf(cli, stdout, resumedId = null) {
  const transcript = new Transcript(resolveAdapter(cli), resumedId);
  const text = Array.isArray(stdout)
    ? stdout.flat().map((event) => `${JSON.stringify(event)}\n`).join("")
    : stdout;
  transcript.readStdout(new TextEncoder().encode(text));
  return transcript;
}

export function judged(cli, stdout, { stderr = "", resumedId = null, ...seen } = {}) {
  const transcript = transcriptOf(cli, stdout, resumedId);
  transcript.readStderr(Buffer.from(stderr));
  transcript.finish();
  const defaults = { cliExitCode: 0, report: "", logErrors: "", now: NOW };
  const judgement = judge({ ...defaults, transcript, resuming: resumedId !== null, ...seen });
  return { ...judgement, transcript };
}
