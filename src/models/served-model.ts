import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../base/errors.js";
import { fingerprint, isRecord, tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { CallGate } from "./call-gate.js";
import { type ChatRequest, InfraError, type Model, type Reply, type Sampling } from "./model.js";
import { ServerError, settle } from "./server-error.js";
import { emptyTranscript, endsInLoop, type Request, stopOf, type Transcript } from "./transcript.js";

/** One server API. How a reply ended, and whose fault an error is, are decided here for all of them alike. */
interface Protocol {
  /** A request fixes the context window. Otherwise the server has its own. */
  setsContext: boolean;
  stream(request: Request, into: Transcript, signal: AbortSignal): Promise<void>;
  describe: NonNullable<Model["describe"]>;
  relay: NonNullable<Model["relay"]>;
  /** Checks a model that has just loaded. */
  confirm?(sampling: Sampling, signal: AbortSignal): Promise<void>;
  /** Whether a parser error can have left the model hanging on this server. */
  mayHang(signal: AbortSignal): Promise<boolean>;
  /** Frees such a model. No call is under way meanwhile. */
  recover(signal: AbortSignal): Promise<void>;
}

export interface ServerOptions {
  model: string;
  host?: string;
  /** Seconds of silence after which a request is given up on. The default is 300. */
  timeout?: number;
}

export const DEFAULT_TIMEOUT = 300;
/** A check that needs no model loaded answers at once, or the server is not well. */
export const CHECK_TIMEOUT = 10;

export function servedModel(name: string, protocol: Protocol): Model {
  let hasAnswered = false;
  let hasFinishedText = false;
  const cutShort = new Set<string>();
  const gate = new CallGate();

  /**
   * Ollama ends a looping reply by closing the stream without a last message. A proxy whose server died can do
   * just the same. Where the text shows no loop, only a second try tells them apart: the same seed loops again.
   */
  function explainMissingEnd(request: Request, { text, thinking }: Transcript): "loop" {
    if (endsInLoop(text) || endsInLoop(thinking)) return "loop";
    const key = fingerprint([request, text, thinking]);
    if (cutShort.delete(key)) return "loop";
    cutShort.add(key);
    throw new InfraError("cut_stream", "the reply's stream closed before its end");
  }

  async function chat(request: Request, signal: AbortSignal): Promise<Reply> {
    const reply = await gate.pass((own) => ask(request, own), signal);
    if (reply.stop === "unparsed_call" && (await protocol.mayHang(signal))) {
      await gate.clearFor(() => protocol.recover(signal));
    }
    return reply;
  }

  async function ask(request: Request, signal: AbortSignal): Promise<Reply> {
    const transcript = emptyTranscript();
    let ending: Pick<Reply, "stop" | "detail">;
    try {
      await protocol.stream(request, transcript, signal);
      ending = {
        stop: transcript.end
          ? stopOf(request, transcript, protocol.setsContext)
          : explainMissingEnd(request, transcript),
      };
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      ending = settle(error, name, hasAnswered);
    }
    hasAnswered = true;
    const { text, thinking, toolCalls, usage, unsent, started } = transcript;
    if (!hasFinishedText && isAnswerInThinking(transcript)) {
      throw new SetupError(
        `The server sent the answer of ${name} as its thinking (reasoning_content), and left the reply empty. That is not the model's doing.\nAdd --think, or start the server without its reasoning parser.`,
      );
    }
    hasFinishedText ||= ending.stop === "stop" && text.trim() !== "";
    const extras = {
      ...(thinking && { thinking }),
      ...(toolCalls.length > 0 && { toolCalls }),
      ...(unsent && { unsent }),
    };
    // Timed here, so that neither a recovery nor an earlier try is part of what the reply cost.
    const wallTime = usage.seconds === undefined && {
      seconds: (performance.now() - started) / 1000,
      clock: "wall" as const,
    };
    return { text, ...extras, ...ending, ...usage, ...wallTime };
  }

  return {
    name,
    chat,
    describe: protocol.describe,
    relay: protocol.relay,
    async warmUp(sampling, signal) {
      const messages: ChatRequest["messages"] = [
        { role: "system", content: "Be brief." },
        { role: "user", content: "Hi" },
      ];
      try {
        await chat({ messages, sampling: { ...sampling, maxTokens: 1 }, seed: 0 }, signal);
        await protocol.confirm?.(sampling, signal);
      } catch (error) {
        if (error instanceof InfraError && error.reason === "rejected") {
          throw new SetupError(
            `The server rejects even a one-word request for ${name} (${error.message}). Check the model, the choice of API and the sampling options.`,
          );
        }
        // A passing fault is left for the run, which retries it and counts it.
        if (!(error instanceof InfraError || error instanceof ServerError)) throw error;
        const pause = error.retryAfter ?? 0;
        if (pause <= LIMITS.retryAfterSeconds) await sleep(pause * 1000, undefined, { signal });
      }
    },
  };
}

/** No model thinks in nothing but a JSON object. The server took the answer for thinking. */
function isAnswerInThinking({ end, text, thinking, toolCalls }: Transcript): boolean {
  const isSilent = end === "stop" && text.trim() === "" && toolCalls.length === 0;
  return isSilent && isRecord(tryParseJson(thinking.trim().replace(/^```\w*|```$/g, "")));
}
