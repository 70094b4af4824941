// The loopback server that a measured agent calls in the model server's place. Each try has an address of its own there.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Address } from "./agent-context.js";
import type { Refusal } from "./apis/api.js";
import { itemStore } from "./apis/item-store.js";
import type { Handler } from "./respond.js";
import { refuse, respond } from "./respond.js";

export interface Endpoint {
  /** Opens an address with a random token in its path, which the handler serves until it is closed. */
  open(handler: Handler): Address & { close(): void };
  /** An address that is never open, for a client that is made before there is a try. */
  closedAddress: Address;
  /** How many requests have come to an address that was closed. */
  lateRequests(): number;
  close(): void;
}

export const TRY_IS_OVER: Refusal = { status: 410, message: "This try of the document is over." };

const NO_TRY = "no-try";

export async function startEndpoint(): Promise<Endpoint> {
  const handlers = new Map<string, Handler>();
  const closed = new Set([NO_TRY]);
  const items = itemStore();
  let late = 0;
  const server = createServer((request, response) => {
    const [, token = "", path = ""] = /^\/*([^/?]*)([^?]*)/.exec(request.url?.replace(/\/{2,}/g, "/") ?? "") ?? [];
    const handler = handlers.get(token);
    if (closed.has(token)) late++;
    if (handler) void respond(request, response, path, handler, items);
    else refuse(request, response, path, TRY_IS_OVER);
  });
  // If the server closed idle connections, it could close one just as the agent sends a call on it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const addressOf = (token: string): Address => ({
    ollamaHost: `http://127.0.0.1:${port}/${token}`,
    baseURL: `http://127.0.0.1:${port}/${token}/v1`,
  });
  return {
    open(handler) {
      const token = randomBytes(16).toString("hex");
      handlers.set(token, handler);
      return { ...addressOf(token), close: () => void (handlers.delete(token) && closed.add(token)) };
    },
    closedAddress: addressOf(NO_TRY),
    lateRequests: () => late,
    close: () => server.close().closeAllConnections(),
  };
}
