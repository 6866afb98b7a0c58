/** All that we take from ajv. scripts/late-modules.ts says why it has a module of its own. */
export { Ajv, type AnySchema, type ErrorObject, MissingRefError, type Options } from "ajv";
export { default as formats } from "ajv-formats";
export { Ajv2019 } from "ajv/dist/2019.js";
export { Ajv2020 } from "ajv/dist/2020.js";
