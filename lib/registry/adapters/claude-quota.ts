import * as z from "zod/mini";
import { loose, text } from "../events.ts";
import { amount, isoTime, NO_SUBSCRIPTION, type QuotaReply, type QuotaWindow } from "../quota.ts";

const windowSchema = z.object({ utilization: amount, resets_at: isoTime, display_name: text });
const window = loose(windowSchema);
const replySchema = z.object({
  subscription_type: text,
  rate_limits: z.nullable(z.object({
    five_hour: window,
    seven_day: window,
    seven_day_opus: window,
    seven_day_sonnet: window,
    model_scoped: loose(z.array(windowSchema)),
  })),
});

function named(
  name: string,
  found?: z.infer<typeof windowSchema>,
  models = found?.display_name,
): QuotaWindow[] {
  return found ? [{ name, models, usedPercent: found.utilization, resetsAt: found.resets_at }] : [];
}

function readUsage(
  { subscription_type: plan, rate_limits: limits }: z.infer<typeof replySchema>,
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
export const usageReply = z.pipe(replySchema, z.transform(readUsage));
