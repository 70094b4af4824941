import type { CallRecord } from "../../log/records.js";

/** What calls cost. A reused call counts at its original tokens and time. */
export interface Cost {
  calls: number;
  promptTokens: number;
  outputTokens: number;
  seconds: number;
}

/** A cost, with counts of the calls in it that a reader should know about. */
export interface Usage extends Cost {
  /** The part of `seconds` spent reading prompts, where the server says. */
  promptSeconds: number;
  reused: number;
  transportRetries: number;
  /** Timed by the wall clock, because the server gave no time. */
  wallTimed: number;
  /** The server gave no token count. */
  uncounted: number;
  /** The server left the thinking out of its token count. */
  partlyCounted: number;
  /** Ended by the token limit or the context window. */
  cutOff: number;
}

export function usageOf(calls: readonly CallRecord[]): Usage {
  return addUsage(
    calls.map(({ reply }) => ({
      calls: 1,
      promptTokens: reply.promptTokens ?? 0,
      outputTokens: reply.outputTokens ?? 0,
      seconds: reply.seconds,
      promptSeconds: reply.promptSeconds ?? 0,
      reused: Number(reply.reused === true),
      transportRetries: reply.transportRetries ?? 0,
      wallTimed: Number(reply.clock === "wall"),
      uncounted: Number(reply.promptTokens === null || reply.outputTokens === null),
      partlyCounted: Number(reply.partialTokens === true),
      cutOff: Number(reply.stop === "length" || reply.stop === "context"),
    })),
  );
}

export function addUsage(parts: Iterable<Usage | undefined>): Usage {
  const total = {
    calls: 0,
    promptTokens: 0,
    outputTokens: 0,
    seconds: 0,
    promptSeconds: 0,
    reused: 0,
    transportRetries: 0,
    wallTimed: 0,
    uncounted: 0,
    partlyCounted: 0,
    cutOff: 0,
  };
  // This runs for every call of a log, and a loop over the keys would be several times slower.
  for (const part of parts) {
    if (!part) continue;
    total.calls += part.calls;
    total.promptTokens += part.promptTokens;
    total.outputTokens += part.outputTokens;
    total.seconds += part.seconds;
    total.promptSeconds += part.promptSeconds;
    total.reused += part.reused;
    total.transportRetries += part.transportRetries;
    total.wallTimed += part.wallTimed;
    total.uncounted += part.uncounted;
    total.partlyCounted += part.partlyCounted;
    total.cutOff += part.cutOff;
  }
  return total;
}

export function costPer({ calls, promptTokens, outputTokens, seconds }: Cost, n: number): Cost | null {
  return n === 0
    ? null
    : { calls: calls / n, promptTokens: promptTokens / n, outputTokens: outputTokens / n, seconds: seconds / n };
}

export const tokensOf = ({ promptTokens, outputTokens }: Cost): number => promptTokens + outputTokens;
