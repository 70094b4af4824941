import type { Envelope } from "./model.js";
import { InfraError, type Reply, type UntaggedRequest } from "./model.js";

/** What has arrived of a streamed reply. A protocol fills it in, so that it survives an error in mid-stream. */
export interface Transcript {
  /** When this try began, by `performance.now()`. */
  started: number;
  text: string;
  thinking: string;
  /** How many pieces of text and thinking came. Servers stream a token at a time. Infinity if it was not streamed. */
  pieces: number;
  toolCalls: NonNullable<Reply["toolCalls"]>;
  /** Absent if the stream closed without its last message. */
  end?: "stop" | "length" | "unparsed_call" | "oversized";
  usage: Pick<Reply, "promptTokens" | "outputTokens" | "partialTokens" | "seconds" | "promptSeconds" | "clock">;
  unsent?: Reply["unsent"];
  logprobs?: Reply["logprobs"];
  envelope?: Envelope;
}

export const emptyTranscript = (): Transcript => ({
  started: performance.now(),
  text: "",
  thinking: "",
  pieces: 0,
  toolCalls: [],
  end: undefined,
  usage: {},
  logprobs: undefined,
  envelope: undefined,
});

export function addPiece(into: Transcript, text?: string | null, thinking?: string | null): void {
  into.text += text ?? "";
  into.thinking += thinking ?? "";
  if (text || thinking) into.pieces++;
}

export function addLogprobs(into: Transcript, logprobs: Reply["logprobs"] | null): void {
  if (!logprobs) return;
  into.logprobs ??= [];
  for (const entry of logprobs) into.logprobs.push(entry);
}

/** Reads a server's reason for ending a reply. Any reason but these, such as a content filter, is not the model's doing. */
export function endOf(reason: string): "stop" | "length" {
  if (reason === "length") return "length";
  if (reason === "stop" || reason === "tool_calls") return "stop";
  throw new InfraError("unknown", "the server ended the reply without the model having finished");
}

/** Servers count the window a token or two differently. */
export const WINDOW_SLACK = 4;
/** Servers count the tags around thinking, the line breaks beside them and the end token, but do not stream them. */
const UNSTREAMED_TOKENS = 8;

/**
 * Why a reply ended, or undefined if its stream was cut. Servers report a full context window as "length", and hide a
 * tool call that they dropped, so both are worked out from the token counts. Without `setsContext`, the real window is
 * unknown.
 */
export function stopOf(
  { sampling, tools }: UntaggedRequest,
  transcript: Transcript,
  setsContext: boolean,
): Reply["stop"] {
  const { end, text, thinking, pieces, toolCalls, usage } = transcript;
  const output = usage.outputTokens ?? 0;
  if (end === "length") {
    const windowFull =
      output < sampling.maxTokens && (usage.promptTokens ?? 0) + output >= sampling.context - WINDOW_SLACK;
    const endedEarly = !setsContext && output > 0 && output < sampling.maxTokens - WINDOW_SLACK;
    return windowFull || endedEarly ? "context" : "length";
  }
  const unseenTokens = output > (thinking === "" ? 1 : pieces + UNSTREAMED_TOKENS);
  const nothingCame = (thinking === "" ? text : text.trim()) === "" && toolCalls.length === 0;
  return end === "stop" && tools !== undefined && nothingCame && unseenTokens ? "dropped_call" : end;
}

/** Whether a text ends in ten repeats of a short piece, or in a long run of white space. */
export function endsInLoop(text: string): boolean {
  const tail = text.slice(-1000);
  const squeezed = tail.replace(/\s+/g, "");
  for (let length = 1; length <= 32 && length * 10 <= squeezed.length; length++) {
    if (squeezed.endsWith(squeezed.slice(-length).repeat(10))) return true;
  }
  return tail.length - tail.trimEnd().length >= 25;
}
