import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { formatDuration, MINUTE, SECOND } from "../../../text/duration.ts";
import { PRODUCT, VERSION } from "../../../version.ts";
import { loose, text } from "../../events.ts";
import { amount, type QuotaWindow, refusedQuota } from "../../quota.ts";
import { rpcQuestion } from "../../rpc.ts";

const NO_CHATGPT_LOGIN = -32600;

const window = once(() =>
  loose(
    z.object({ usedPercent: amount, windowDurationMins: amount, resetsAt: amount }),
  )
);
const limitSchema = once(() =>
  z.object({
    limitId: text,
    limitName: text,
    planType: text,
    primary: window(),
    secondary: window(),
  })
);
const resultSchema = once(() =>
  z.object({
    rateLimits: limitSchema(),
    /** Some models have windows of their own. */
    rateLimitsByLimitId: loose(z.record(z.string(), limitSchema())),
  })
);

function windowsOf(limit: z.infer<ReturnType<typeof limitSchema>>, models?: string): QuotaWindow[] {
  return [limit.primary, limit.secondary].filter((each) => each !== undefined)
    .map(({ usedPercent, windowDurationMins: minutes, resetsAt }) => ({
      name: minutes ? formatDuration(minutes * MINUTE) : undefined,
      models,
      usedPercent,
      resetsAt: resetsAt && resetsAt * SECOND,
    }));
}

/** For `codex app-server`. */
export const rateLimitsQuestion = rpcQuestion(
  [
    { id: 1, method: "initialize", params: { clientInfo: { name: PRODUCT, version: VERSION } } },
    { method: "initialized" },
  ],
  { method: "account/rateLimits/read" },
  resultSchema,
  ({ result, error }) => {
    if (!result) return refusedQuota(error, NO_CHATGPT_LOGIN);
    const { rateLimits: main, rateLimitsByLimitId: all = {} } = result;
    const others = Object.entries(all).filter(([id]) => id !== (main.limitId ?? "codex"))
      .flatMap(([id, limit]) => windowsOf(limit, limit.limitName ?? id));
    return { plan: main.planType, windows: [...windowsOf(main), ...others] };
  },
);
