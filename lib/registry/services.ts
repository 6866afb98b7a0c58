/**
 * Tells a background command that never ends from one that the child waits for. In doubt it is
 * waited for: a server then costs minutes, but cutting off the tests costs the result.
 */

const WATCHER =
  /(?<!\bgh pr checks .{0,60})--watch(?:All)?(?![\w=])|\b(?:nodemon|watch mode|watcher|tail -\w*f)\b/i;
const ENDS_BY_ITSELF =
  /(?<![a-z])(?:py|vi)?(?:tests?|spec|build|lint|check|install|migrat|bench|compil|clippy|deploy|upload|r?sync\b)/i;
const SERVER = new RegExp(
  String.raw`\b(?:(?:run)?server?|uvicorn|gunicorn|vite|storybook|flask run|compose up|` +
    String.raw`port-forward|bootRun|spring-boot:run|streamlit run|` +
    String.raw`(?:npm|pnpm|yarn|bun|task|make|just|next|nuxt|astro|wrangler|fastapi|expo)` +
    String.raw`(?: run)? (?:dev|start|watch|preview))\b`,
  "i",
);
const LOCAL_ADDRESS = /\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d{2,5}\b/;
const SAYS_IT_WAITS =
  /(?<!\bnot |n['’]t )\b(?:waiting (?:for|on|until)|(?:will|['’]ll) (?:wait|report|be notified)|(?:once|when|until) (?:\S+ ){1,4}(?:finish|complete|exit|(?:is|are) done))/i;

/** Whether a command, with its description, is plainly a server or a watcher. */
export function isService(command: string): boolean {
  return WATCHER.test(command) || (SERVER.test(command) && !ENDS_BY_ITSELF.test(command));
}

export class BackgroundCommands {
  /** By task id, the oldest first. */
  #commands = new Map<string | undefined, string>();
  #servingId: string | undefined;

  get all(): string[] {
    return [...this.#commands.values()];
  }

  /** Takes the whole list of what runs now. */
  replace(tasks: { task_id?: string; description?: string }[]): void {
    this.#commands = new Map(
      tasks.map(({ task_id: id, description = "a command" }) => [
        id,
        this.#commands.get(id) ?? description,
      ]),
    );
  }

  add(id: string, line: string): void {
    if (!this.#commands.has(id)) this.#commands.set(id, line);
  }

  /** Returns the command, if it was running. */
  remove(id: string | undefined): string | undefined {
    const command = this.#commands.get(id);
    this.#commands.delete(id);
    return command;
  }

  addCommandLine(id: string | undefined, line: string): void {
    const description = this.#commands.get(id);
    if (!description || line.includes(description)) return;
    this.#commands.set(id, `${description}: ${line}`);
  }

  /** A child that calls or names a local port has a server there, whatever that is called. */
  hear(words: string): void {
    if (!LOCAL_ADDRESS.test(words) || this.all.some(isService)) return;
    const [id] = [...this.#commands].find(([, command]) => !ENDS_BY_ITSELF.test(command)) ?? [];
    this.#servingId = id;
  }

  /** Those that the turn must wait for, now that the child has given this answer. */
  awaited(answer: string): string[] {
    const commands = [...this.#commands]
      .filter(([id, command]) => !isService(command) && !(id && id === this.#servingId))
      .map(([, command]) => command);
    // The child knows better than any name does.
    return commands.length === 0 && SAYS_IT_WAITS.test(answer.slice(-300)) ? this.all : commands;
  }
}
