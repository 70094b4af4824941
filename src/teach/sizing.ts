import { promptOf } from "../answer/answer-task.js";
import { firstDraft } from "../answer/prompt.js";
import type { StepSettings } from "../answer/setup/settings.js";
import { type Stage, usesVerifier } from "../answer/stage.js";
import { verifierDraft } from "../answer/verifier.js";
import { SetupError } from "../base/errors.js";
import { jsonText } from "../base/json.js";
import { sum } from "../base/lists.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import type { Role, Sampling } from "../models/model.js";
import type { PerfectAgent } from "../program/chain/grade/perfect-agent.js";

const FIXED = { topK: 40, topP: 0.9, minP: 0, repeatPenalty: 1, presencePenalty: 0, frequencyPenalty: 0 };
const LEAST_MAX_TOKENS = 700;
const THINKING_TOKENS = 4096;
/** A model may indent its JSON and say a few words around it. */
const VERBOSITY = 2.2;
/** A quoted reply and its feedback. */
const RETRY_TOKENS = 600;
const VERDICT_TOKENS = 40;
/** How many earlier answers a step is taken to show, where none is known. */
const ANSWERS_SHOWN = 2;
/** Runs with the same context share calls, and the server need not reload between them. */
const CONTEXT_STEP = 2048;

/** Estimated tokens. */
interface Exchange {
  prompt: number;
  answer: number;
}

/** The longest of some exchanges, in estimated tokens. */
export interface TokenSizes extends Exchange {
  /** A prompt with its answer. */
  whole: number;
}

export const NO_TOKENS: TokenSizes = { prompt: 0, answer: 0, whole: 0 };

export function largestOf(extents: readonly TokenSizes[]): TokenSizes {
  const most = (part: keyof TokenSizes): number => extents.reduce((top, extent) => Math.max(top, extent[part]), 0);
  return { prompt: most("prompt"), answer: most("answer"), whole: most("whole") };
}

/** Past the last labelled step there is no perfect exchange, so the document and the longest replies stand for one. */
export function perfectExchange(perfect: PerfectAgent, stage: Stage, role: Role): Exchange {
  const known = perfect.at(stage);
  if (!known) {
    const { messages, tools } = firstDraft(stage.brief, perfect.document.text);
    const taught = sum(stage.teaching.examples.slice(0, 1), ({ data, answer }) =>
      estimateTokens(data + jsonText(answer)),
    );
    const answers = Math.min(stage.index + Number(role === "verifier"), ANSWERS_SHOWN) * LEAST_MAX_TOKENS;
    return { prompt: estimatePromptTokens({ messages, tools }) + taught + answers, answer: 0 };
  }
  const { task, answer } = known;
  const draft = role === "worker" ? firstDraft(task.brief, task.data) : verifierDraft(task, answer);
  const prompt = estimatePromptTokens(promptOf(draft, task, stage.mitigations));
  return { prompt, answer: role === "worker" ? estimateTokens(jsonText(answer)) : VERDICT_TOKENS };
}

/** The most pieces that a stage's step has on these documents. */
export function mostPieces({ index, steps: [{ split }] }: Stage, agents: readonly PerfectAgent[]): number {
  return agents.reduce(
    (most, { turns }) => Math.max(most, (turns[index] && split?.of(turns[index].input).length) ?? 0),
    1,
  );
}

export const withRoomToRetry = ({ prompt, answer }: Exchange): TokenSizes => ({
  prompt: prompt + RETRY_TOKENS,
  answer,
  whole: prompt + answer,
});

/** It leaves room for a retry and a verifier whether or not the run has them, so that it can share calls with one that does. */
export function tokenSizesOf(stages: readonly Stage[], agents: readonly PerfectAgent[]): TokenSizes {
  return largestOf(
    agents.flatMap((agent) =>
      stages.flatMap((stage) => {
        const { prompt, answer } = perfectExchange(agent, stage, "verifier");
        const verifying = { prompt, answer: 0, whole: usesVerifier(stage) ? prompt + answer : 0 };
        return [withRoomToRetry(perfectExchange(agent, stage, "worker")), verifying];
      }),
    ),
  );
}

/** For a call of an agent, a whole sampling for a model that wants one. Only the options themselves are sent. */
export function nominalSampling(options: Partial<Sampling>): Sampling {
  const nominal = { temperature: 1, maxTokens: THINKING_TOKENS, context: 4 * CONTEXT_STEP, think: false, ...FIXED };
  return { ...nominal, ...Object.fromEntries(Object.entries(options).filter(([option]) => option in nominal)) };
}

/** `usual` is what the options would be without `--max-tokens` and `--context`. */
export function samplingFor(
  settings: Pick<StepSettings, "temperature" | "think" | "maxTokens" | "context">,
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
    throw contextTooSmall(
      context,
      `about ${mustFit.whole} tokens`,
      mustFit.whole <= maxContext ? contextFor(mustFit) : undefined,
    );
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
