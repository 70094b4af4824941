import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../base/errors.js";
import { fingerprint, isRecord, tryParseJson } from "../base/json.js";
import { DEFAULT_TIMEOUT, LIMITS } from "../base/limits.js";
import { CallGate } from "./call-gate.js";
import type { SendOptions } from "./http.js";
import type { Message, ModelInfo, Needs, Relayed, ServerApi, UntaggedRequest } from "./model.js";
import { InfraError, type Model, type Reply, type Sampling } from "./model.js";
import { envelopeOfError, modelFaultOrThrow, ServerError } from "./server-error.js";
import { emptyTranscript, endsInLoop, stopOf, type Transcript } from "./transcript.js";

/** What differs between server APIs. `servedModel` decides for all of them how a reply ended, and whose fault an error is. */
interface Protocol {
  api: ServerApi;
  /** Each request chooses the size of the context window. Otherwise the server has fixed it. */
  setsContext: boolean;
  stream(request: UntaggedRequest, into: Transcript, options: SendOptions): Promise<void>;
  describe(needs: Needs, options: SendOptions): Promise<ModelInfo>;
  relay(path: string, body: string | undefined, options: SendOptions): Promise<Relayed>;
  /** Throws if the model that has just loaded did not get the settings that were asked for. */
  checkLoaded?(sampling: Sampling, options: SendOptions): Promise<void>;
  /** Whether a parser error can have left the model hanging on this server. */
  mayHang(options: SendOptions): Promise<boolean>;
  /** Frees a hanging model. No call is in flight meanwhile. */
  recover(options: SendOptions): Promise<void>;
}

export interface ServerOptions {
  model: string;
  host?: string;
  /** Seconds of silence after which a request is given up on. The default is that of `--timeout`. */
  timeout?: number;
}

/** A healthy server answers at once to a request that loads no model, so those get fewer seconds. */
const CHECK_TIMEOUT = 10;

/** Bounds the memory of a process that serves for months. */
const MOST_CUT_SHORT = 10_000;

const WARM_UP: Message[] = [
  { role: "system", content: "Be brief." },
  { role: "user", content: "Hi" },
];

export function servedModel({ model: name, timeout = DEFAULT_TIMEOUT }: ServerOptions, protocol: Protocol): Model {
  const forCheck = (signal: AbortSignal): SendOptions => ({ signal, timeout: Math.min(timeout, CHECK_TIMEOUT) });
  const gate = new CallGate();
  const seenCutShort = new Set<string>();
  let hasAnswered = false;
  let hasFinishedText = false;

  /**
   * Ollama ends a looping reply by closing the stream without a last message. A proxy whose server died can do
   * just the same. Where the text shows no loop, only a second try tells them apart: the same seed loops again.
   */
  function explainMissingEnd(request: UntaggedRequest, { text, thinking }: Transcript): "loop" {
    if (endsInLoop(text) || endsInLoop(thinking)) return "loop";
    const key = fingerprint([request, text, thinking]);
    if (seenCutShort.size > MOST_CUT_SHORT) seenCutShort.clear();
    if (seenCutShort.delete(key)) return "loop";
    seenCutShort.add(key);
    throw new InfraError("cut_stream", "the reply's stream closed before its end");
  }

  async function chat(request: UntaggedRequest, signal: AbortSignal): Promise<Reply> {
    const reply = await gate.pass((gateSignal) => ask(request, gateSignal), signal);
    if (reply.stop === "unparsed_call" && (await protocol.mayHang(forCheck(signal)))) {
      await gate.closeDuring(() => protocol.recover(forCheck(signal)));
    }
    return reply;
  }

  async function ask(request: UntaggedRequest, signal: AbortSignal): Promise<Reply> {
    const transcript = emptyTranscript();
    let ending: Pick<Reply, "stop" | "detail" | "envelope">;
    try {
      await protocol.stream(request, transcript, { signal, timeout });
      ending = { stop: stopOf(request, transcript, protocol.setsContext) ?? explainMissingEnd(request, transcript) };
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      ending = modelFaultOrThrow(error, name, hasAnswered);
      if (request.options) ending.envelope = envelopeOfError(error, protocol.api);
    }
    hasAnswered = true;
    if (!hasFinishedText && isAnswerInThinking(transcript)) {
      throw new SetupError(
        `The server sent the answer of ${name} as its thinking (reasoning_content), and left the reply empty. That is not the model's doing.\nAdd --think, or start the server without its reasoning parser.`,
      );
    }
    const { text, thinking, toolCalls, usage, unsent, logprobs, envelope, started } = transcript;
    hasFinishedText ||= ending.stop === "stop" && text.trim() !== "";
    return {
      text,
      ...(thinking && { thinking }),
      // Only an agent goes on with a call, and so needs its id and its exact text.
      ...(toolCalls.length > 0 && {
        toolCalls: request.options ? toolCalls : toolCalls.map(({ id: _id, json: _json, ...call }) => call),
      }),
      ...(unsent?.length && { unsent }),
      ...(logprobs && { logprobs }),
      ...(envelope && { envelope }),
      ...ending,
      ...usage,
      // The wall time is taken here, so that it includes neither a recovery nor an earlier try.
      ...(usage.seconds === undefined && { seconds: (performance.now() - started) / 1000, clock: "wall" }),
    };
  }

  return {
    name,
    chat,
    describe: (needs, signal) => protocol.describe(needs, forCheck(signal)),
    relay: (path, body, signal) => protocol.relay(path, body, { signal, timeout }),
    async warmUp(sampling, signal) {
      try {
        await chat({ messages: WARM_UP, sampling: { ...sampling, maxTokens: 1 }, seed: 0 }, signal);
        await protocol.checkLoaded?.(sampling, forCheck(signal));
      } catch (error) {
        if (error instanceof InfraError && error.reason === "rejected") {
          throw new SetupError(
            `The server rejects even a one-word request for ${name} (${error.message}). Check the model, the choice of API and the sampling options.`,
          );
        }
        // A fault that may be temporary is left to the run, which retries it and counts it.
        if (!(error instanceof InfraError || error instanceof ServerError)) throw error;
        const pause = error.retryAfter ?? 0;
        if (pause <= LIMITS.retryAfterSeconds) await sleep(pause * 1000, undefined, { signal });
      }
    },
  };
}

/** No model thinks in nothing but a JSON object, so the server has taken the answer for thinking. */
function isAnswerInThinking({ end, text, thinking, toolCalls }: Transcript): boolean {
  const isSilent = end === "stop" && text.trim() === "" && toolCalls.length === 0;
  return isSilent && isRecord(tryParseJson(thinking.trim().replace(/^```\w*|```$/g, "")));
}
