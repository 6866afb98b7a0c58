import { orUndefined } from "../../errors.ts";
import type { TurnReader } from "../../registry/adapter.ts";
import { ADAPTERS } from "../../registry/clis.ts";
import type { ChildEvent } from "../../registry/events.ts";
import { type Failure, readFailure, type StatedFacts, withStatedFacts } from "./failure.ts";
import type { Present } from "./reset-time.ts";

/** Reads error text from an unknown CLI, in which any line may be one of that CLI's events. */
export function readPastedText(text: string, present: Present): Failure | undefined {
  const stated: StatedFacts = { words: "" };
  const readers = ADAPTERS.map((adapter) => adapter.reader());
  const errorText = (event: ChildEvent): string[] => {
    if (event.kind === "reset") stated.reset = event;
    if (event.kind === "error") return [event.text];
    if (event.kind !== "end" || event.failure === undefined) return [];
    stated.cause ??= event.cause;
    return [event.failure];
  };
  const lines = text.split("\n").flatMap((line) =>
    eventsIn(line, readers)?.flatMap(errorText) ?? line
  );
  return withStatedFacts(readFailure(lines.join("\n"), present), stated);
}

function eventsIn(line: string, readers: TurnReader[]): ChildEvent[] | undefined {
  const json = /^\s*\{.*"(type|event|payload_type)"/.test(line) &&
    orUndefined(() => JSON.parse(line));
  const readings = json ? readers.map((reader) => reader.event(json)) : [];
  // An API's error body has a `type` as well, but no adapter finds anything in it.
  const isBody = json && /error|limit_reached/.test(String(json.type));
  const events = readings.flatMap((reading) => reading ?? []);
  return readings.some(Boolean) && !(isBody && events.length === 0) ? events : undefined;
}
