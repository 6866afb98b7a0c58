/** Options and suggested commands in the terms of the tools. */
import type { Spelling } from "../message.ts";
import { SHELL } from "../reply/lines.ts";
import { argumentName, type Tool } from "./tool.ts";

/** A call as advice shows it, such as `apply {"run":"…"}`. */
export function toolCall(name: string, values: Record<string, unknown>): string {
  return `${name} ${JSON.stringify(values)}`;
}

export function spellingFor(tools: readonly Tool[]): Spelling {
  return {
    option: (name) => `\`${argumentName(name)}\``,
    suggestion(suggestion) {
      // The health tool lists the models too.
      const name = suggestion.command === "models" ? "health" : suggestion.command;
      const tool = tools.find(({ command }) => command.name === name);
      if (!tool) return SHELL.suggestion(suggestion);
      const rest = [...suggestion.operands];
      const operands = Object.entries(tool.command.operands).map(([key, { type, singular }]) => {
        if (rest.length === 0) return [key, undefined];
        if (singular && rest.length === 1) return [singular, rest.shift()];
        return [key, type === "array" ? rest.splice(0) : rest.shift()];
      });
      const options = Object.entries(suggestion.options)
        .filter(([key, value]) => value !== false && tool.parameters.has(key))
        .map(([key, value]) => [argumentName(key), value]);
      return toolCall(name, Object.fromEntries([...operands, ...options]));
    },
  };
}
