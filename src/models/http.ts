import { Agent as HttpAgent, request as httpRequest } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest } from "node:https";
import { codeOf } from "../base/errors.js";
import type { Host } from "./host.js";
import { InfraError } from "./model.js";

/** A stream spends over 100 bytes on each token, so this leaves room for any reply within the limit. */
const MOST_BODY_BYTES = 32 * 1024 * 1024;

// Their own agents, so that no proxy setting sends a request anywhere but to the chosen host.
const agents = { http: new HttpAgent({ keepAlive: true }), https: new HttpsAgent({ keepAlive: true }) };

export interface HttpReply {
  status: number;
  contentType: string;
  body: string;
  /** In seconds. */
  retryAfter?: number;
  /** The body passed its limit, and the request was aborted there. */
  oversized: boolean;
}

export interface Patience {
  signal: AbortSignal;
  /** How long the server may say nothing. A reply may take any time in all. */
  silenceSeconds: number;
}

/**
 * One request, a POST if it has a body. Redirects are not followed.
 * Node's built-in fetch will not do: it gives up after 300 s, whatever the timeout.
 */
export function send(
  host: Host,
  path: string,
  body: string | undefined,
  patience: Patience,
  headers: Record<string, string> = {},
): Promise<HttpReply> {
  const { signal, silenceSeconds } = patience;
  const secure = host.url.startsWith("https:");
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const fail = (error: Error): void => reject(signal.aborted ? signal.reason : asInfraError(error, host));
    const options = {
      method: body === undefined ? "GET" : "POST",
      headers: {
        ...headers,
        "content-type": "application/json",
        ...(host.authorization && { authorization: host.authorization }),
      },
      agent: secure ? agents.https : agents.http,
      timeout: Math.ceil(silenceSeconds * 1000),
    };
    const request = (secure ? httpsRequest : httpRequest)(host.url + path, options, (response) => {
      const parts: Buffer[] = [];
      let bytes = 0;
      const finish = (oversized: boolean): void =>
        resolve({
          status: response.statusCode ?? 0,
          contentType: response.headers["content-type"] ?? "",
          body: Buffer.concat(parts).toString(),
          retryAfter: secondsUntil(response.headers["retry-after"]),
          oversized,
        });
      response.on("data", (part: Buffer) => {
        parts.push(part);
        bytes += part.length;
        if (bytes <= MOST_BODY_BYTES) return;
        finish(true);
        request.destroy();
      });
      response.on("end", () => finish(false)).on("error", fail);
    });
    // The `signal` option would do this too, at several times the cost.
    const abort = (): void => void request.destroy(new Error("aborted"));
    signal.addEventListener("abort", abort);
    request.on("close", () => signal.removeEventListener("abort", abort));
    request.on("error", fail).on("timeout", () => {
      fail(new InfraError("timeout", `${host.url} was silent for ${silenceSeconds} s`));
      request.destroy();
    });
    request.end(body);
  });
}

/** Retry-After holds a number of seconds, or a date. */
function secondsUntil(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const seconds = /^\d+(\.\d+)?$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

const CONNECTION_FAULTS: Record<string, [reason: string, words: string]> = {
  ECONNREFUSED: ["refused", "refused the connection"],
  ECONNRESET: ["reset", "dropped the connection"],
  EPIPE: ["reset", "dropped the connection"],
  ENOTFOUND: ["unreachable", "is not a known host name"],
};

function asInfraError(error: Error, host: Host): InfraError {
  if (error instanceof InfraError) return error;
  const code = codeOf(error);
  const [reason, words] = CONNECTION_FAULTS[code ?? ""] ?? [
    "unreachable",
    `could not be reached (${code ?? error.message})`,
  ];
  return new InfraError(reason, `${host.url} ${words}`);
}
