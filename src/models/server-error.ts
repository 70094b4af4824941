import { SetupError } from "../base/errors.js";
import { isRecord, nestsDeeperThan, tryParseJson, valueAt } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { clip, oneLine } from "../base/words.js";
import { type Host, redact } from "./host.js";
import type { HttpReply, SendOptions } from "./http.js";
import { send } from "./http.js";
import type { Envelope, ServerApi } from "./model.js";
import { InfraError, type Reply } from "./model.js";
import { classify, MID_STREAM } from "./server-faults.js";

/** An error as the server reported it, before `classify` has decided whose fault it is. */
export class ServerError extends Error {
  /** The error as the server wrote it, without secrets. */
  readonly body?: Record<string, unknown>;

  constructor(
    readonly status: number,
    message: string,
    host: Host,
    readonly retryAfter?: number,
    body?: unknown,
  ) {
    super(clip(oneLine(redact(message, host)), 500));
    const json = isRecord(body) && !nestsDeeperThan(body, LIMITS.replyNesting) ? JSON.stringify(body) : "";
    const kept = json.length <= LONGEST_KEPT_BODY && tryParseJson(redact(json, host));
    if (isRecord(kept)) this.body = kept;
  }
}

const LONGEST_KEPT_BODY = 4000;

export const envelopeOfError = ({ status, body }: ServerError, api: ServerApi): Envelope | undefined =>
  body && { api, status, top: body };

/**
 * The message of `{"error": "…"}` or `{"error": {"message": "…"}}`. Newer versions of Ollama wrap the second in the
 * first.
 */
export function errorIn(body: unknown): string | undefined {
  // Gemini wraps its error in a list.
  if (Array.isArray(body)) return errorIn(body[0]);
  if (!isRecord(body)) return undefined;
  const error = body.object === "error" ? body : body.error;
  if (typeof error === "string") return errorIn(tryParseJson(error)) ?? error;
  if (!isRecord(error)) return undefined;
  return typeof error.message === "string" ? error.message : "an error without a message";
}

/**
 * Throws if a reply with status 200 holds an error. A router that has already sent 200 gives the real status as the
 * error's code.
 */
export function failIfError(value: unknown, host: Host): void {
  const message = errorIn(value);
  if (message === undefined) return;
  const status = [401, 402, 403, 429].find((code) => code === valueAt(value, ["error", "code"]));
  throw new ServerError(status ?? MID_STREAM, message, host, undefined, value);
}

/** As `send`, but any status outside 2xx is thrown as a ServerError. */
export async function sendOrThrow(host: Host, path: string, options: SendOptions, body?: string): Promise<HttpReply> {
  const reply = await send(host, path, options, body);
  if (reply.status >= 200 && reply.status < 300) return reply;
  const error = tryParseJson(reply.body);
  throw new ServerError(reply.status, errorIn(error) ?? pageText(reply), host, reply.retryAfter, error);
}

/** The text of an error page, such as a proxy's. Its prefix keeps it from passing for a model server's own message. */
function pageText({ status, body }: HttpReply): string {
  const prefix = status >= 300 && status < 400 ? "a redirect, which is not followed" : "it sent";
  const text = body.slice(0, 10_000).replace(/<[^<>]*>/g, " ");
  return `${prefix}: ${text.trim()}`;
}

/** As `send`, for a request that is passed on for an agent. An error that echoes a secret loses it. */
export async function relay(host: Host, path: string, options: SendOptions, body?: string): Promise<HttpReply> {
  const reply = await send(host, path, options, body);
  return reply.status < 400 ? reply : { ...reply, body: redact(reply.body, host) };
}

export const isAccessDenied = (error: unknown): error is ServerError =>
  error instanceof ServerError && [401, 403].includes(error.status);

export function notAReply(text: string, host: Host): InfraError {
  const reason = text.trimStart().startsWith("<") ? "proxy" : "corrupt_stream";
  return new InfraError(reason, `${host.url} sent what is not a reply: ${clip(oneLine(redact(text, host)), 120)}`);
}

/** Returns the model's fault as a reply, and throws anyone else's. */
export function modelFaultOrThrow(
  error: ServerError,
  model: string,
  hasAnswered: boolean,
): Pick<Reply, "stop" | "detail"> {
  const { status, message } = error;
  const fault = classify(status, message);
  const words = status === MID_STREAM ? message : `HTTP ${status}: ${message}`;
  switch (fault.party) {
    case "model":
      return { stop: fault.stop, detail: message };
    case "setup":
      throw new SetupError(
        `The server refused the request for ${model} (${words}).\n${fault.fix.replace("MODEL", () => model)}`,
        { cause: error },
      );
    case "load":
      if (hasAnswered) throw new InfraError("load_failed", words);
      throw new SetupError(
        `${model} could not be loaded (${words}).\nFree some memory, lower --context, or choose a smaller model.`,
      );
    case "infra": {
      const willRecur =
        fault.reason === "rejected" || (fault.reason === "unknown" && status >= 300 && status < 500 && status !== 408);
      const lost = new InfraError(
        fault.reason,
        fault.fix ? `${words} ${fault.fix}` : words,
        !willRecur,
        error.retryAfter,
      );
      throw Object.assign(lost, { cause: error });
    }
  }
}
