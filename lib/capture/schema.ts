/** Checks values against a JSON Schema. The library is large, so this is loaded only for one. */
import vm from "node:vm";
import { messageOf, orUndefined } from "../errors.ts";
import { quoted } from "../text/display.ts";
import { VALIDATION_MS, type Validator } from "./data.ts";
import {
  Ajv,
  Ajv2019,
  Ajv2020,
  type AnySchema,
  type ErrorObject,
  formats,
  MissingRefError,
  type Options,
} from "./schema-library.ts";

const MOST_FAULTS = 10;
const COMPILE_MS = 10_000;
const TOO_SLOW =
  "the schema takes too long on it, as a pattern with nested repeats such as (a+)* " +
  "does on a text that does not match";

/** By what `$schema` holds. Without one, the newest draft that accepts the schema is taken. */
const DRAFTS = new Map([["2020-12", Ajv2020], ["2019-09", Ajv2019], ["draft-07", Ajv]]);

/** The keywords with which a schema begins to say something. */
const RULE =
  /^(type|enum|const|\$\w*ref|(all|any|one)Of|not|if|required|contains|pattern|format|multipleOf|dependen\w+|(min|max|exclusive)\w+|\w*(items|propert\w+))$/i;

/** In Unicode mode, a needless escape such as `\_` is an error, and people write those. */
function regExp(pattern: string, flags: string): RegExp {
  return orUndefined(() => new RegExp(pattern, flags)) ?? new RegExp(pattern);
}

const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  logger: false,
  // Without it, 19.99 is no multiple of 0.01.
  multipleOfPrecision: 6,
  code: { regExp: Object.assign(regExp, { code: "regExp" }) },
};

/** Throws, in words for the schema's author, if it cannot be used. */
export function compileSchema(schema: Record<string, unknown> | boolean): Validator {
  const validate = within(COMPILE_MS, "it takes too long to compile", () => compile(schema));
  return (value, timeoutMs = VALIDATION_MS) => within(timeoutMs, TOO_SLOW, () => validate(value));
}

const timed = { context: vm.createContext({}), script: new vm.Script("work()") };

/** Only the runtime can interrupt a regular expression, and `vm` is its way to ask for that. */
function within<T>(timeout: number, complaint: string, work: () => T): T {
  timed.context.work = work;
  try {
    return timed.script.runInContext(timed.context, { timeout });
  } catch (error) {
    // The error comes from the other context, so it is no instance of our `Error`.
    throw Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Error(complaint) : error;
  }
}

function compile(schema: Record<string, unknown> | boolean): Validator {
  const { $schema: named = "", $async: _, ...rules } = typeof schema === "boolean"
    ? { allOf: [schema], $schema: undefined, $async: undefined }
    : schema;
  // The library would miss one in a part that nothing uses.
  const [, url] = /"\$ref":"(\w+:\/\/[^"#]*)/.exec(JSON.stringify(rules)) ?? [];
  if (url && !JSON.stringify(rules).includes(`"$id":"${url}`)) throw outsideTheFile(url);
  const keys = Object.keys(rules);
  if (keys.length > 0 && !keys.some((key) => RULE.test(key))) {
    throw new Error(
      'it has no "type" or other rule, so any value would fit: give a schema, not an example ' +
        "or a wrapper around one",
    );
  }
  const wanted = String(named).replace("draft-06", "draft-07");
  const drafts = [...DRAFTS].filter(([name]) => wanted === "" || wanted.includes(name));
  let fault: unknown = `its $schema, ${quoted(wanted)}, is not draft-07, 2019-09 or 2020-12`;
  for (const [index, [, Draft]] of drafts.entries()) {
    try {
      const ajv = new Draft(OPTIONS);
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
