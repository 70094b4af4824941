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

const NO_USAGE: Usage = {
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

export function usageOf(calls: readonly CallRecord[]): Usage {
  const total = { ...NO_USAGE };
  for (const { reply } of calls) {
    total.calls++;
    total.promptTokens += reply.promptTokens ?? 0;
    total.outputTokens += reply.outputTokens ?? 0;
    total.seconds += reply.seconds;
    total.promptSeconds += reply.promptSeconds ?? 0;
    total.transportRetries += reply.transportRetries ?? 0;
    if (reply.reused) total.reused++;
    if (reply.clock === "wall") total.wallTimed++;
    if (reply.promptTokens === null || reply.outputTokens === null) total.uncounted++;
    if (reply.partialTokens) total.partlyCounted++;
    if (reply.stop === "length" || reply.stop === "context") total.cutOff++;
  }
  return total;
}

export function addUsage(parts: readonly (Usage | undefined)[]): Usage {
  const total = { ...NO_USAGE };
  // A loop over the keys would be shorter, but it makes a report on a large log 4% slower.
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
