/** What an adapter says about a plan's usage windows, and how it asks for them. */
import * as z from "zod/mini";
import type { Question } from "./adapter.ts";
import { loose } from "./events.ts";
import { isAboutLogin } from "./rpc.ts";

export interface QuotaWindow {
  /** Its length, such as `5h` or `7d`, or else the CLI's word for it. */
  name?: string;
  /** The models that it counts, if not all. */
  models?: string;
  usedPercent?: number;
  /** In epoch milliseconds. */
  resetsAt?: number;
}

export type QuotaReply = { plan?: string; windows: QuotaWindow[] } | { unknown: string };

/** It must start no hook and call no model. `undefined`: the output is not the expected reply. */
export interface QuotaQuestion extends Question<QuotaReply | undefined> {
  /** An older version would take the question for a prompt. */
  since?: string;
  /** Logged out, the CLI would start a sign-in in the browser. */
  needsLogin?: boolean;
}

export const NO_SUBSCRIPTION: QuotaReply = { unknown: "it is not logged in with a subscription" };

export const amount = loose(z.number().check(z.nonnegative()));
export const isoTime = loose(z.pipe(z.string(), z.transform(Date.parse)));

/** Why a JSON-RPC call for the quota failed; `noLogin` is the CLI's code for a missing login. */
export function refusedQuota(
  error: { code: number; message: string } | undefined,
  noLogin: number,
): QuotaReply | undefined {
  if (!error) return undefined;
  const { code, message } = error;
  // An unknown call is refused with a list of the known ones, the login's among them.
  const isLoggedOut = code === noLogin && isAboutLogin(message) && !/unknown/i.test(message);
  return isLoggedOut ? NO_SUBSCRIPTION : { unknown: message };
}
