/** The fields of `result.json` about `--setup` and `--verify`. */
import * as z from "zod/mini";
import { added, number } from "./result-fields.ts";

const commandSchema = z.object({ command: z.string(), exit_code: number });

export const checkFields = {
  setup: added(commandSchema),
  verify: z.nullable(z.extend(commandSchema, { rounds: z.optional(z.number()) })),
};
