/**
 * gemini takes an answer that was cut off for a whole one, and its stream does not say why a reply
 * ended. It can record the model's replies to a file, which shows that. Under a Google login this
 * would turn off the controls of the account's administrator, so there its telemetry is used.
 */
import type { Invocation, LaunchRequest } from "../../adapter.ts";
import type { ChildEvent } from "../../events.ts";
import { allSettings } from "./settings.ts";

const GOOGLE_LOGINS = ["oauth-personal", "cloud-shell", "compute-default-credentials"];
const GOOGLE_LOGIN_VARIABLES = [
  "GOOGLE_GENAI_USE_GCA",
  "CLOUD_SHELL",
  "GEMINI_CLI_USE_COMPUTE_ADC",
];

export function finishReasonLog(
  request: LaunchRequest,
): Pick<Invocation, "args" | "environment" | "warning"> {
  const { logFile, user: { environment } } = request;
  const layers = allSettings(request);
  const isGoogleLogin = GOOGLE_LOGIN_VARIABLES.some((name) => environment[name] === "true") ||
    layers.some(({ security }) => GOOGLE_LOGINS.includes(security?.auth?.selectedType ?? ""));
  if (!isGoogleLogin) return { args: ["--record-responses", logFile] };
  const hasOwnTelemetry = /^(true|1)$/i.test(environment.GEMINI_TELEMETRY_ENABLED ?? "") ||
    layers.some(({ telemetry }) => telemetry?.enabled);
  if (hasOwnTelemetry) {
    const warning = "gemini's own telemetry is on, so it is unknown whether its answer was cut off";
    return { args: [], warning };
  }
  return {
    args: [],
    environment: {
      GEMINI_TELEMETRY_ENABLED: "true",
      GEMINI_TELEMETRY_TARGET: "local",
      GEMINI_TELEMETRY_OUTFILE: logFile,
      GEMINI_TELEMETRY_LOG_PROMPTS: "false",
    },
  };
}

/** Telemetry gives a reason for each piece of a reply, and "stop" for none. */
const IN_TELEMETRY = /"finish_reasons": \[[^\]]*?"(\w+)"\s*\],\s*"role": "main"/g;

/** A failure, if the log shows that the model's last reply did not come to its end. */
export function cutIn(log: string): ChildEvent[] {
  const reason = [...log.matchAll(IN_TELEMETRY)].at(-1)?.[1] ?? recordedReason(log);
  if (reason === undefined || reason.toLowerCase() === "stop") return [];
  return [{
    kind: "fatal",
    text: `the turn stopped early (${reason.replace("MAX_TOKENS", "length")})`,
  }];
}

/** Each reply has a line, and only the conversation's are streamed. The first may lack its start. */
function recordedReason(log: string): string | undefined {
  const reply = log.split("\n")
    .findLast((line) =>
      line.endsWith("}]}") && !/^\{"method":"(?!generateContentStream)/.test(line)
    );
  const reason = [...reply?.matchAll(/"finishReason":"(\w+)"/g) ?? []].at(-1)?.[1];
  return reason ?? (reply?.includes('"text":"') ? "the connection closed" : undefined);
}
