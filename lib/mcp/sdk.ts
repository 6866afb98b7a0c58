/** All that we take from the SDK. scripts/late-modules.ts says why it has a module of its own. */
export { Server, type ServerContext } from "@modelcontextprotocol/server";
export { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
