import { createRequire } from "node:module";
import { StringDecoder } from "node:string_decoder";
import type { Dispatcher } from "undici";
import { codeOf } from "../base/errors.js";
import type { Host } from "./host.js";
import { InfraError, type Relayed } from "./model.js";

/** A stream spends over 100 bytes on each token, so this leaves room for any reply within the limit. */
const MOST_BODY_BYTES = 32 * 1024 * 1024;

export interface HttpReply extends Relayed {
  /** The Retry-After header, in seconds. */
  retryAfter?: number;
  /** The body passed its limit, and the request was aborted there. */
  oversized: boolean;
}

export interface SendOptions {
  signal: AbortSignal;
  /** How many seconds the server may stay silent. A reply that keeps arriving may take any time. */
  timeout: number;
  /** Closes the connection after this request. */
  reset?: boolean;
  /** Gets the body of a successful reply as it arrives. What it throws ends the request. */
  onText?(text: string): void;
}

let dispatcher: Dispatcher | undefined;

/**
 * With a dispatcher of its own, no proxy setting can send a request to another host. Only this module of undici is
 * loaded: the whole package takes four times as long, and installs its dispatcher for the user's `fetch` as well.
 */
function createDispatcher(): Dispatcher {
  const Agent: typeof import("undici").Agent = createRequire(import.meta.url)("undici/lib/dispatcher/agent.js");
  // `send` keeps the time itself, because undici's timers are only accurate to a second.
  return new Agent({ headersTimeout: 0, bodyTimeout: 0 });
}

/** Sends one request, which is a POST if it has a body. Redirects are not followed. */
export function send(host: Host, path: string, options: SendOptions, body?: string): Promise<HttpReply> {
  const { signal, timeout, reset, onText } = options;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const { origin, pathname } = new URL(host.url + path);
    const headers = { "content-type": "application/json", authorization: host.authorization };
    const reply: HttpReply = { status: 0, contentType: "", body: "", oversized: false };
    const parts: Buffer[] = [];
    const decoder = onText && new StringDecoder();
    let bytes = 0;
    let request: Dispatcher.DispatchController | undefined;
    let failure: Error | undefined;

    const finish = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      if (failure) reject(failure);
      else resolve(Object.assign(reply, { body: Buffer.concat(parts).toString() }));
    };
    const fail = (error: Error): void => {
      failure ??= error;
      finish();
      request?.abort(error);
    };
    const onAbort = (): void => fail(signal.reason);
    const onSilence = (): void => fail(new InfraError("timeout", `${host.url} was silent for ${timeout} s`));
    const timer = setTimeout(onSilence, timeout * 1000);
    signal.addEventListener("abort", onAbort);

    // `dispatch` takes about half the CPU time of undici's `request`, or of Node's own client.
    dispatcher ??= createDispatcher();
    dispatcher.dispatch(
      { origin, path: pathname, method: body === undefined ? "GET" : "POST", headers, body, reset },
      {
        onRequestStart(controller) {
          request = controller;
          if (failure) controller.abort(failure);
        },
        onResponseStart(_controller, status, received) {
          reply.status = status;
          reply.contentType = received["content-type"]?.toString() ?? "";
          reply.retryAfter = secondsUntil(received["retry-after"]?.toString());
          timer.refresh();
        },
        onResponseData(controller, part) {
          timer.refresh();
          parts.push(part);
          bytes += part.length;
          try {
            if (decoder && reply.status < 300) onText(decoder.write(part));
          } catch (error) {
            return fail(error as Error);
          }
          if (bytes <= MOST_BODY_BYTES) return;
          reply.oversized = true;
          finish();
          controller.abort(new Error("oversized"));
        },
        onResponseEnd: finish,
        onResponseError(_controller, error) {
          failure ??= asInfraError(error, host);
          finish();
        },
      },
    );
  });
}

/** Retry-After holds a number of seconds, or a date. */
function secondsUntil(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const seconds = /^\d+(\.\d+)?$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

/** How the system and undici report a connection that ended before its reply did. The parser's error has no code. */
const DROPPED = /ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH|Invalid EOF state/;

function asInfraError(error: Error, { url }: Host): InfraError {
  const code = codeOf(error) ?? error.message;
  if (code === "ECONNREFUSED") return new InfraError("refused", `${url} refused the connection`);
  if (code === "ENOTFOUND") return new InfraError("unreachable", `${url} is not a known host name`);
  if (DROPPED.test(code)) return new InfraError("reset", `${url} dropped the connection`);
  return new InfraError("unreachable", `${url} could not be reached (${code})`);
}
