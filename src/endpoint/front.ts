// The HTTP server of `serve`: one address for every conversation, with a health route and metrics beside the four APIs.

import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { codeOf, messageOf, SetupError } from "../base/errors.js";
import type { Relayed } from "../models/model.js";
import { accessCheck } from "./access.js";
import type { Refusal } from "./apis/api.js";
import { itemStore } from "./apis/item-store.js";
import type { Handler } from "./respond.js";
import { refuse, respond } from "./respond.js";

export interface FrontOptions {
  listen: string;
  port: number;
  key: string | undefined;
  /** `signal` aborts if the client hangs up. */
  handlerFor(signal: AbortSignal): Handler;
  metrics(): Promise<Omit<Relayed, "status">>;
}

export interface Front {
  baseURL: string;
  /** Takes no more calls, and resolves when those under way have been answered. */
  close(): Promise<void>;
}

/** Longer than nginx and the usual load balancers keep a connection, so that they are the ones to close it. */
const KEEP_ALIVE_MILLISECONDS = 620_000;

const CLOSING: Refusal = { status: 503, message: "This server is shutting down. Ask again." };

export async function startFront({ listen, port, key, handlerFor, metrics }: FrontOptions): Promise<Front> {
  const refusalFor = accessCheck(key);
  const items = itemStore();
  let [underWay, isClosing] = [0, false];
  const closeIfDone = (): void => void (isClosing && underWay === 0 && server.closeAllConnections());

  const server = createServer((request, response) => {
    const [path = ""] = (request.url ?? "").replace(/\/{2,}/g, "/").split("?");
    const refusal = isClosing ? CLOSING : refusalFor(request.headers);
    const send = ({ contentType, body }: Omit<Relayed, "status">): unknown =>
      response.writeHead(200, { "content-type": contentType }).end(body);
    // A load balancer's probe has no key, and learns nothing but that the process lives.
    if (path === "/health" && (!refusal || refusal.status === 401))
      return void send({ contentType: "application/json", body: '{"status":"ok"}' });
    if (refusal) return refuse(request, response, path, refusal);
    if (path === "/metrics") return void metrics().then(send);
    const hangUp = new AbortController();
    underWay++;
    response.once("close", () => {
      if (!response.writableEnded) hangUp.abort();
      underWay--;
      closeIfDone();
    });
    void respond(request, response, path, handlerFor(hangUp.signal), items);
  });
  server.keepAliveTimeout = KEEP_ALIVE_MILLISECONDS;
  await once(server.listen({ port, host: listen, backlog: 4096 }), "listening").catch((error: unknown) => {
    const fix =
      codeOf(error) === "EADDRINUSE"
        ? "It is in use. Choose another --port, or 0 for a free one."
        : `${messageOf(error)}. Check --listen and --port.`;
    throw new SetupError(`Cannot listen on ${listen}, port ${port}. ${fix}`);
  });
  const { address, port: own } = server.address() as AddressInfo;
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  const closed = once(server, "close");
  return {
    baseURL: `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${own}/v1`,
    async close() {
      if (!isClosing) server.close();
      isClosing = true;
      closeIfDone();
      await closed;
    },
  };
}
