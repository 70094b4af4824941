import { SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { type ChatRequest, InfraError, type Model, type Reply, type Sampling } from "./model.js";
import { ServerError, settle } from "./server-error.js";

/** What has arrived of a streamed reply. A protocol fills it in, so that it survives an error in mid-stream. */
export interface Transcript {
  text: string;
  thinking: string;
  toolCalls: NonNullable<Reply["toolCalls"]>;
  /** Absent if the stream closed without its last message. */
  end?: "stop" | "length" | "unparsed_call" | "oversized";
  usage: Pick<Reply, "promptTokens" | "outputTokens" | "seconds" | "promptSeconds">;
}

/** One server API. How a reply ended, and whose fault an error is, are decided here for all of them alike. */
interface Protocol {
  stream(request: Omit<ChatRequest, "tag">, into: Transcript, signal: AbortSignal): Promise<void>;
  describe: NonNullable<Model["describe"]>;
  /** Checks a model that has just loaded. */
  confirm?(sampling: Sampling, signal: AbortSignal): Promise<void>;
  /** Frees a model that a parser error may have left hanging. */
  recover?(signal: AbortSignal): Promise<void>;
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
  const cutShort = new Set<string>();

  /**
   * Ollama ends a looping reply by closing the stream without a last message. A proxy whose server died can do
   * just the same. Where the text shows no loop, only a second try tells them apart: the same seed loops again.
   */
  function explainMissingEnd(request: Omit<ChatRequest, "tag">, { text, thinking }: Transcript): "loop" {
    if (endsInLoop(text) || endsInLoop(thinking)) return "loop";
    const key = fingerprint([request, text, thinking]);
    if (cutShort.delete(key)) return "loop";
    cutShort.add(key);
    throw new InfraError("cut_stream", "the reply's stream closed before its end");
  }

  async function chat(request: Omit<ChatRequest, "tag">, signal: AbortSignal): Promise<Reply> {
    const transcript: Transcript = { text: "", thinking: "", toolCalls: [], usage: {} };
    let ending: Pick<Reply, "stop" | "detail">;
    try {
      await protocol.stream(request, transcript, signal);
      ending = { stop: transcript.end ? stopOf(request, transcript) : explainMissingEnd(request, transcript) };
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      ending = settle(error, name, hasAnswered);
    }
    hasAnswered = true;
    if (ending.stop === "unparsed_call") await protocol.recover?.(signal);
    const { text, thinking, toolCalls, usage } = transcript;
    return { text, ...(thinking && { thinking }), ...(toolCalls.length > 0 && { toolCalls }), ...ending, ...usage };
  }

  return {
    name,
    chat,
    describe: protocol.describe,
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
            `The server rejects even a one-word request for ${name} (${error.message}). Check the model, --api and the sampling options.`,
          );
        }
        // A passing fault is left for the run, which retries it and counts it.
        if (!(error instanceof InfraError || error instanceof ServerError)) throw error;
      }
    },
  };
}

/** Servers count the window a token or two differently. */
const WINDOW_SLACK = 4;

function stopOf({ sampling, tools }: Omit<ChatRequest, "tag">, transcript: Transcript): Reply["stop"] {
  const { end, text, thinking, toolCalls, usage } = transcript;
  const output = usage.outputTokens ?? 0;
  if (end === "length") {
    const windowFull =
      output < sampling.maxTokens && (usage.promptTokens ?? 0) + output >= sampling.context - WINDOW_SLACK;
    return windowFull ? "context" : "length";
  }
  const swallowed = tools !== undefined && output > 1 && text + thinking === "" && toolCalls.length === 0;
  return end === "stop" && swallowed ? "dropped_call" : end;
}

function endsInLoop(text: string): boolean {
  const tail = text.slice(-1000);
  const squeezed = tail.replace(/\s+/g, "");
  for (let length = 1; length <= 32 && length * 10 <= squeezed.length; length++) {
    if (squeezed.endsWith(squeezed.slice(-length).repeat(10))) return true;
  }
  return tail.length - tail.trimEnd().length >= 25;
}
