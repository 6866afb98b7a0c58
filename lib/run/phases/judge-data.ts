/** Under `--schema`, a JSON value that fits stands in for the verdict line. */
import type { Answer } from "../../capture/answer.ts";
import { conclusionOf } from "../../capture/conclusion.ts";
import { findData, type Validator } from "../../capture/data.ts";
import { EXIT } from "../../errors.ts";
import type { Fact } from "../../store/steps.ts";
import { oneLine } from "../../text/display.ts";
import { maskingWarning } from "../../text/secrets.ts";
import type { Run } from "../run.ts";

type Turn = Extract<Fact, { is: "turn" }>;

export function withData(
  turn: Turn,
  { report, finalMessage }: Answer,
  validate: Validator,
  run: Pick<Run, "redact" | "warn">,
): Turn {
  const mask = (text: string): string => run.redact(text);
  if (turn.outcome !== "reported" && turn.outcome !== "no-verdict") return turn;
  const conclusion = conclusionOf(turn.verdict?.result ?? null);
  if (conclusion === "needs-input") return { ...turn, exitCode: EXIT.failed };
  const findings = ([["report", report], ["message", finalMessage]] as const)
    .flatMap(([source, text]) => {
      const finding = findData(text, validate);
      return finding ? { source, ...finding } : [];
    });
  const [found] = [...findings.filter((each) => "value" in each), ...findings];
  if (found && "value" in found) {
    const data = masked(found.value, mask);
    if (JSON.stringify(data) !== JSON.stringify(found.value)) run.warn(maskingWarning("data"));
    return {
      ...turn,
      outcome: "reported",
      exitCode: EXIT.ok,
      evidence: null,
      verdict: { result: turn.verdict?.result ?? null, source: found.source },
      data,
    };
  }
  // A child that says it has no result would make one up if a repair demanded it.
  if (conclusion === "blocked" || conclusion === "failed") {
    return { ...turn, exitCode: EXIT.failed };
  }
  const schemaFaults = (found?.faults ?? ["it holds no JSON"]).map((each) => oneLine(mask(each)));
  const evidence = ["the answer does not fit the schema:", ...schemaFaults].join("\n");
  return { ...turn, outcome: "no-verdict", exitCode: EXIT.failed, evidence, schemaFaults };
}

function masked(value: unknown, mask: (text: string) => string): unknown {
  if (typeof value === "string") return mask(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((each) => masked(each, mask));
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [mask(key), masked(each, mask)]),
  );
}
