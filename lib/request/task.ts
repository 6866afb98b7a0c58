import { type Brief, briefFromText } from "../capture/brief.ts";
import { Refusal } from "../errors.ts";
import type { TaskOptions } from "./launch-options.ts";

/** The task that a call gives, as text or as a file, if it gives one. */
export async function readTask(
  { task, brief }: TaskOptions,
  readFile: (path: string) => Promise<Brief>,
): Promise<Brief | undefined> {
  if (task !== undefined && brief !== undefined) {
    throw new Refusal("--task and --brief both give the task: pass one of them");
  }
  if (task !== undefined) return briefFromText(task);
  return brief === undefined ? undefined : await readFile(brief);
}
