/** What the child said in each turn, kept beside the record where a later turn cannot change it. */
import * as z from "zod/mini";
import { type AnswerTexts, NO_ANSWER } from "../capture/answer-files.ts";
import { readOrEmpty, writeAtomically } from "../system/files.ts";
import type { Host } from "../system/host.ts";
import { parseJson } from "../text/json.ts";
import { statePath } from "./home.ts";

const answerSchema = z.object({ text: z.string(), finalMessage: z.string() });

function answerFile(host: Host, id: string, turn: number): string {
  return statePath(host, "records", id, `answer-${turn}.json`);
}

export function saveAnswer(host: Host, id: string, turn: number, answer: AnswerTexts): void {
  writeAtomically(answerFile(host, id, turn), JSON.stringify(answer));
}

/** A turn from format 1 has none. */
export function loadAnswer(host: Host, id: string, turn: number): AnswerTexts {
  return parseJson(readOrEmpty(answerFile(host, id, turn)), answerSchema) ?? NO_ANSWER;
}
