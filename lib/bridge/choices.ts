/** Sets a session's model and effort, or throws: the agent's default never stands in. */
import type { ClientContext, SessionConfigOption } from "./sdk.ts";
import type { Turn } from "../registry/acp-bridge.ts";
import { quoted, someOf } from "../text/display.ts";
import { failing, Failure } from "./failure.ts";

export interface Session {
  sessionId: string;
  configOptions?: SessionConfigOption[] | null;
}

type Select = Extract<SessionConfigOption, { type: "select" }>;

export async function setChoices(
  agent: ClientContext,
  session: Session,
  { model, effort }: Turn,
): Promise<void> {
  // The efforts on offer depend on the model.
  const current = model === null ? session : await setModel(agent, session, model);
  if (effort === null) return;
  const option = optionOf(current, "thought_level");
  if (!option) throw new Failure("the agent offers no choice of effort: leave out --effort");
  await select(agent, current, option, "effort", effort);
}

async function setModel(agent: ClientContext, session: Session, model: string): Promise<Session> {
  const option = optionOf(session, "model");
  if (option) return await select(agent, session, option, "model", model);
  await failing(
    `the agent cannot be set to the model ${quoted(model)}`,
    // The way from before there were options.
    agent.request("session/set_model", { sessionId: session.sessionId, modelId: model }),
  );
  return session;
}

function optionOf({ configOptions }: Session, category: string): Select | undefined {
  return configOptions?.filter((option) => option.type === "select")
    .find((option) => option.category === category);
}

/** A value that is not on offer is tried too, since some agents list only their favourites. */
async function select(
  agent: ClientContext,
  { sessionId }: Session,
  option: Select,
  what: string,
  wanted: string,
): Promise<Session> {
  const offered = option.options.flatMap((each) => "group" in each ? each.options : each);
  const value = (offered.find(({ value }) => value === wanted) ??
    offered.find(({ name }) => name.toLowerCase() === wanted.toLowerCase()))?.value ?? wanted;
  const refusal = `the agent cannot be set to the ${what} ${quoted(wanted)} (it offers ${
    someOf(offered.map(({ value }) => value), 8)
  })`;
  const { configOptions } = await failing(
    refusal,
    agent.request("session/set_config_option", { sessionId, configId: option.id, value }),
  );
  const taken = configOptions?.find(({ id }) => id === option.id)?.currentValue;
  if (taken !== value) throw new Failure(refusal);
  return { sessionId, configOptions };
}
