/** Checks values against a JSON Schema. The library is large, so this is loaded only for one. */
import { Ajv, type AnySchema, type ErrorObject, MissingRefError } from "ajv";
import formats from "ajv-formats";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { messageOf } from "../errors.ts";
import { quoted } from "../text/display.ts";
import type { Validator } from "./data.ts";

const MOST_FAULTS = 10;

/** By what `$schema` holds. Without one, the newest draft that accepts the schema is taken. */
const DRAFTS = new Map([["2020-12", Ajv2020], ["2019-09", Ajv2019], ["draft-07", Ajv]]);

/** Throws, in words for the schema's author, if it cannot be used. */
export function compileSchema(schema: Record<string, unknown> | boolean): Validator {
  const { $schema: named = "", $async: _, ...rules } = typeof schema === "boolean"
    ? { allOf: [schema], $schema: undefined, $async: undefined }
    : schema;
  // The library would miss one in a part that nothing uses.
  const [, url] = /"\$ref":"(\w+:\/\/[^"#]*)/.exec(JSON.stringify(rules)) ?? [];
  if (url && !JSON.stringify(rules).includes(`"$id":"${url}`)) throw outsideTheFile(url);
  const wanted = String(named).replace("draft-06", "draft-07");
  const drafts = [...DRAFTS].filter(([name]) => wanted === "" || wanted.includes(name));
  let fault: unknown = `its $schema, ${quoted(wanted)}, is not draft-07, 2019-09 or 2020-12`;
  for (const [index, [, Draft]] of drafts.entries()) {
    try {
      const ajv = new Draft({ strict: false, allErrors: true, logger: false });
      const validate = formats.default(ajv).compile(rules as AnySchema);
      return (value) =>
        validate(value) ? [] : (validate.errors ?? []).slice(0, MOST_FAULTS).map(describe);
    } catch (error) {
      if (index === 0) fault = error;
    }
  }
  if (fault instanceof MissingRefError) throw outsideTheFile(fault.missingRef);
  throw new Error(
    messageOf(fault).replace("schema is invalid: data", "#").replace(/, data\/.*/s, ""),
  );
}

function outsideTheFile(target: string): Error {
  return new Error(
    `it refers to ${quoted(target)}, which is not in the file: copy that into $defs`,
  );
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const which = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || "the value"} ${message}${
    which === undefined ? "" : `: ${JSON.stringify(which)}`
  }`;
}
