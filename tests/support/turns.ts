/** Short scripts for a stub's turns. */

/** Writes these files, then reports. */
export function says(report, files = {}) {
  return `(cli) => {
    for (const [path, text] of Object.entries(${JSON.stringify(files)})) cli.write(path, text);
    cli.succeed(${JSON.stringify(report)});
  }`;
}

/** Writes these files, then fails with the CLI's own words. */
export function fails(words, files = {}) {
  return `(cli) => {
    cli.init();
    for (const [path, text] of Object.entries(${JSON.stringify(files)})) cli.write(path, text);
    cli.say("Halfway there.");
    cli.fail(${JSON.stringify(words)});
  }`;
}

export function launchesOf(box, cli) {
  return box.launches.filter(({ name }) => name === cli);
}
