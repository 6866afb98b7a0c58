import { RequestError } from "./sdk.ts";
import * as z from "zod/mini";
import { messageOf } from "../errors.ts";
import { text } from "../registry/events.ts";

/** Why a turn failed. `code` is the JSON-RPC error's, if the agent sent one. */
export class Failure extends Error {
  constructor(message: string, readonly code?: number) {
    super(message);
  }
}

/** The agent did not reply. Its stderr may say what it waits for, such as a sign-in. */
export class Silence extends Failure {}

const dataSchema = z.object({ details: text, message: text });

/** An agent puts its reason in the error's message, in its data, or in a field of that. */
export function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (!(error instanceof RequestError)) return new Failure(messageOf(error));
  const { message, data, code } = error;
  const fields = dataSchema.safeParse(data).data;
  const detail = fields?.details ?? fields?.message ??
    (typeof data === "string" ? data : JSON.stringify(data ?? {}).replace(/^\{\}$/, ""));
  return new Failure(message.includes(detail) ? message : `${message}: ${detail}`, code);
}

/** Puts what could not be done before the agent's reason. */
export function failing<T>(action: string, request: Promise<T>): Promise<T> {
  return request.catch((error) => {
    if (!(error instanceof RequestError)) throw error;
    const { message, code } = failureOf(error);
    throw new Failure(`${action}: ${message}`, code);
  });
}
