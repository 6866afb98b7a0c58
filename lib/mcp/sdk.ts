/** All that we take from the SDK. scripts/bundle.ts keeps this module unparsed until it is used. */
export { Server, type ServerContext } from "@modelcontextprotocol/server";
export { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
