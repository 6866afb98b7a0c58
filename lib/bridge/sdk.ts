/** All that we take from the ACP library, in one module that the bundle can load late. */
export {
  client,
  DEFAULT_MAX_MESSAGE_BYTES,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
export type {
  AgentCapabilities,
  AnyMessage,
  ClientContext,
  LoadSessionRequest,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionConfigOption,
  Stream,
} from "@agentclientprotocol/sdk";
