/** One turn of an agent that speaks the Agent Client Protocol, told as a stream of events. */
import type { Job } from "../registry/acp-bridge.ts";
import type { Environment } from "../system/platform.ts";
import { PRODUCT } from "../version.ts";
import { AgentProcess, PERMISSION_REQUEST } from "./agent-process.ts";
import { Conversation, type Output } from "./conversation.ts";
import { failureOf, Silence } from "./failure.ts";
import { client } from "./sdk.ts";

export type { Output };

/** Says whether the agent replied to the prompt. The signal cancels the turn. */
export async function bridge(
  { program, args, turn }: Job,
  env: Environment,
  output: Output,
  signal: AbortSignal,
): Promise<boolean> {
  const talk = new Conversation(turn, output);
  const agent = new AgentProcess({ program, args, env }, {
    update: (update) => talk.hearUpdate(update),
    unknownRequest: (method) => talk.hearUnknownRequest(method),
    stray: (text) => talk.hearStray(text),
    stderr: output.stderr,
  });
  const connection = client({ name: PRODUCT })
    .onRequest(PERMISSION_REQUEST, ({ params }) => talk.answer(params, signal))
    .connect(agent.stream);
  try {
    await talk.hold(connection.agent, signal);
    return true;
  } catch (error) {
    const { message, code } = failureOf(error);
    const hasDied = agent.death !== undefined && code === undefined;
    const cause = error instanceof Silence ? `${message}\n${agent.complaint}`.trim() : message;
    talk.fail(hasDied ? `the agent ${agent.death}` : cause, code);
    return false;
  } finally {
    connection.close();
    await agent.end(talk.isGreeted);
  }
}
