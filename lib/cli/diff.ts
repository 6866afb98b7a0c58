import { EXIT } from "../errors.ts";
import * as operation from "../operations/diff.ts";
import { formatTable } from "../output/table.ts";
import { flag } from "../request/option.ts";
import { oneLine } from "../text/display.ts";
import { type FileStat, totalLines } from "../workspace/patch.ts";
import { defineCommand } from "./command.ts";
import { print, printBytes, printProgress } from "./print.ts";
import { processHost } from "./process.ts";

export const diff = defineCommand({
  name: "diff",
  about:
    "Prints a run's work as a patch, also while it goes on. For a worktree, that is all that\n" +
    "apply would bring.",
  examples: ["diff RUN --stat", "diff RUN src/auth.ts"],
  operands: "RUN [PATH...]",
  options: { stat: flag("list the files, with the lines added and removed") },
  needs: ["lookup", "workspace"],
  async run({ stat }, [run = "", ...paths]) {
    const { files, patch, isApplied } = await operation.diff(processHost(), run, { stat, paths });
    if (files.length === 0) printProgress(isApplied ? "the project has all of it" : "no changes");
    else if (stat) print(formatStat(files));
    else await printBytes(patch);
    return EXIT.ok;
  },
});

function formatStat(files: FileStat[]): string {
  const lines = (
    { linesAdded, linesRemoved }: Pick<FileStat, "linesAdded" | "linesRemoved">,
  ): string => linesAdded === null ? "binary" : `+${linesAdded} -${linesRemoved}`;
  const rows = files.map((file) => [
    lines(file),
    oneLine(file.renamedFrom === null ? file.path : `${file.renamedFrom} => ${file.path}`, 2000),
  ]);
  const total = [lines(totalLines(files)), `in ${files.length} file${files.length > 1 ? "s" : ""}`];
  return formatTable([...rows, total]);
}
