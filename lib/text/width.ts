/** Text as a terminal lays it out, where East Asian letters and emoji take two columns. */
import { eastAsianWidth } from "get-east-asian-width";
import { oneLine } from "./display.ts";

function columnsOf(character: string): number {
  return /[\u0300-\u036f\u200b-\u200d\ufe0f]/u.test(character)
    ? 0
    : eastAsianWidth(character.codePointAt(0) ?? 0);
}

export function widthOf(text: string): number {
  return Array.from(text, columnsOf).reduce((sum, columns) => sum + columns, 0);
}

/** One line that takes at most this many columns. */
export function fitted(text: string, columns: number): string {
  const line = oneLine(text, 2 * columns + 2);
  if (widthOf(line) <= columns) return line;
  let room = columns - 1;
  return `${Array.from(line).filter((each) => (room -= columnsOf(each)) >= 0).join("")}…`;
}
