const BOLD = 1;
/** As git colours the lines of a hunk, by their first character. */
const HUNK_COLOURS: Record<string, number> = { "-": 31, "+": 32, "@": 36 };

export function colouredPatch(patch: string): string {
  let isInHeader = false;
  return patch.replace(/[^\n]+/g, (line) => {
    // A removed line can begin with `---` too, so only its place tells it from a header's.
    isInHeader = line.startsWith("diff ") || (isInHeader && !line.startsWith("@@"));
    const colour = isInHeader ? BOLD : HUNK_COLOURS[line.charAt(0)];
    return colour ? `\x1b[${colour}m${line}\x1b[m` : line;
  });
}
