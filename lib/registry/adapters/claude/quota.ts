import * as z from "zod/mini";
import { once } from "../../../once.ts";
import { loose, text } from "../../events.ts";
import {
  amount,
  isoTime,
  NO_SUBSCRIPTION,
  type QuotaReply,
  type QuotaWindow,
} from "../../quota.ts";

const windowSchema = once(() =>
  z.object({ utilization: amount, resets_at: isoTime, display_name: text })
);
const window = once(() => loose(windowSchema()));
const replySchema = once(() =>
  z.object({
    subscription_type: text,
    rate_limits: z.nullable(z.object({
      five_hour: window(),
      seven_day: window(),
      seven_day_opus: window(),
      seven_day_sonnet: window(),
      model_scoped: loose(z.array(windowSchema())),
    })),
  })
);

function named(
  name: string,
  found?: z.infer<ReturnType<typeof windowSchema>>,
  models = found?.display_name,
): QuotaWindow[] {
  return found ? [{ name, models, usedPercent: found.utilization, resetsAt: found.resets_at }] : [];
}

function readUsage(
  { subscription_type: plan, rate_limits: limits }: z.infer<ReturnType<typeof replySchema>>,
): QuotaReply {
  if (!limits) {
    return plan ? { unknown: "it could not fetch its usage, or is set not to" } : NO_SUBSCRIPTION;
  }
  const windows = [
    ...named("5h", limits.five_hour),
    ...named("7d", limits.seven_day),
    ...named("7d", limits.seven_day_opus, "Opus"),
    ...named("7d", limits.seven_day_sonnet, "Sonnet"),
    ...(limits.model_scoped ?? []).flatMap((each) => named("7d", each)),
  ];
  return { plan, windows };
}

/** The reply to `get_usage`. */
export const usageReply = once(() => z.pipe(replySchema(), z.transform(readUsage)));
