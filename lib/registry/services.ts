const WATCHER = /--watch(?:All)?(?![\w=])|\b(?:nodemon|watch mode|watcher|tail -\w*f)\b/i;
const ENDS_BY_ITSELF = /(?<![a-z])(?:py|vi)?(?:tests?|spec|build|lint|check|install|migrat|bench)/i;
const SERVER = new RegExp(
  String.raw`\b(?:(?:run)?server?|uvicorn|gunicorn|vite|storybook|flask run|compose up|` +
    String.raw`(?:npm|pnpm|yarn|bun|task|next|nuxt|astro)(?: run)? (?:dev|start|watch|preview))\b`,
  "i",
);

/**
 * Whether a background command, with its description, is one that never ends by itself. In doubt it
 * is not: waiting for a server costs minutes, but cutting off the tests costs the result.
 */
export function isService(command: string): boolean {
  return WATCHER.test(command) || (SERVER.test(command) && !ENDS_BY_ITSELF.test(command));
}
