import type { SamplingSettings } from "../answer/setup/settings.js";
import { SetupError } from "../base/errors.js";
import type { Sampling } from "../models/model.js";

const FIXED = { topK: 40, topP: 0.9, minP: 0, repeatPenalty: 1, presencePenalty: 0, frequencyPenalty: 0 };
export const LEAST_MAX_TOKENS = 700;
const THINKING_TOKENS = 4096;
/** A model may indent its JSON and say a few words around it. */
const VERBOSITY = 2.2;
/** A quoted reply and its feedback. */
const RETRY_TOKENS = 600;
/** Runs with the same context share calls, and the server need not reload between them. */
const CONTEXT_STEP = 2048;

/** The estimated tokens of a prompt and of its answer. */
export interface Exchange {
  prompt: number;
  answer: number;
}

/** The longest of some exchanges, in estimated tokens. */
export interface TokenSizes extends Exchange {
  /** A prompt with its answer. */
  whole: number;
}

export const NO_TOKENS: TokenSizes = { prompt: 0, answer: 0, whole: 0 };

export function largestOf(all: readonly TokenSizes[]): TokenSizes {
  const most = (part: keyof TokenSizes): number => all.reduce((top, sizes) => Math.max(top, sizes[part]), 0);
  return { prompt: most("prompt"), answer: most("answer"), whole: most("whole") };
}

export const withRoomToRetry = ({ prompt, answer }: Exchange): TokenSizes => ({
  prompt: prompt + RETRY_TOKENS,
  answer,
  whole: prompt + answer,
});

/** Fills in the options that a program leaves to the server, for the log and for a model of the user's own. They are not sent. */
export function nominalSampling(options: Partial<Sampling>): Sampling {
  const nominal = { temperature: 1, maxTokens: THINKING_TOKENS, context: 4 * CONTEXT_STEP, think: false, ...FIXED };
  return { ...nominal, ...Object.fromEntries(Object.entries(options).filter(([option]) => option in nominal)) };
}

/** `usual` is what the options would be without `--max-tokens` and `--context`. */
export function samplingFor(
  settings: SamplingSettings,
  { prompt, answer }: TokenSizes,
  mustFit: TokenSizes,
  maxContext: number,
): { sampling: Sampling; usual: Sampling } {
  const roundUp = (n: number, step: number): number => Math.ceil(n / step) * step;
  const usualMaxTokens =
    Math.max(LEAST_MAX_TOKENS, roundUp(VERBOSITY * answer, 100)) + (settings.think ? THINKING_TOKENS : 0);
  const maxTokens = settings.maxTokens ?? usualMaxTokens;
  const contextFor = (longest: Exchange): number =>
    Math.min(maxContext, roundUp(longest.prompt + Math.max(maxTokens, longest.answer), CONTEXT_STEP));
  const usualContext = contextFor({ prompt, answer });
  const context = settings.context ?? usualContext;

  if (context > maxContext) {
    throw new SetupError(`--context is ${context}, but the model takes at most ${maxContext} tokens. Lower it.`);
  }
  if (context < mustFit.whole) {
    const better = mustFit.whole <= maxContext ? contextFor(mustFit) : undefined;
    throw contextTooSmall(context, `about ${mustFit.whole} tokens`, better);
  }
  // A set-up is sized by the chain's own documents, and a run's may have longer answers.
  if (settings.maxTokens === undefined && maxTokens < mustFit.answer) {
    const better = roundUp(VERBOSITY * mustFit.answer, 100);
    throw new SetupError(
      `A reply may have ${maxTokens} tokens, but a right answer takes about ${mustFit.answer}. Give the set-up max-tokens: ${better}.`,
    );
  }

  const sampling = { temperature: settings.temperature, maxTokens, context, think: settings.think, ...FIXED };
  return { sampling, usual: { ...sampling, maxTokens: usualMaxTokens, context: usualContext } };
}

export function contextTooSmall(context: number, need: string, better: number | undefined): SetupError {
  const fix = better
    ? `Start a new log with --context ${better}. With --api openai, raise the server's own context too.`
    : "Choose a model with a larger context, or shorter documents.";
  return new SetupError(
    `A context of ${context} tokens is too small: even a perfect agent's longest exchange takes ${need}. ${fix}`,
  );
}
