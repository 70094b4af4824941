import { promptOf } from "../answering/answer-task.js";
import { firstDraft } from "../answering/prompt.js";
import { verifierDraft } from "../answering/verifier.js";
import { SetupError } from "../base/errors.js";
import { jsonText } from "../base/json.js";
import type { Stage } from "../execution/stage.js";
import type { PerfectAgent } from "../grading/perfect-agent.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import type { Role, Sampling } from "../models/model.js";
import type { RunSettings } from "./settings.js";

/** Estimated tokens. */
interface Exchange {
  prompt: number;
  answer: number;
}

const FIXED = { topK: 40, topP: 0.9, minP: 0, repeatPenalty: 1, presencePenalty: 0, frequencyPenalty: 0 };
const LEAST_MAX_TOKENS = 700;
const THINKING_TOKENS = 4096;
/** A model may indent its JSON and say a few words around it. */
const VERBOSITY = 2.2;
/** A quoted reply and its feedback. */
const RETRY_TOKENS = 600;
const VERDICT_TOKENS = 40;
/** Runs with the same context share calls, and the server need not reload between them. */
const CONTEXT_STEP = 2048;

export function perfectExchange(perfect: PerfectAgent, stage: Stage, role: Role): Exchange {
  const { answers, answer } = perfect.at(stage.steps);
  const task = stage.taskFor(perfect.document.text, answers);
  const draft = role === "worker" ? firstDraft(task.brief, task.data) : verifierDraft(task, answer);
  const prompt = estimatePromptTokens(promptOf(draft, task, stage.mitigations));
  return { prompt, answer: role === "worker" ? estimateTokens(jsonText(answer)) : VERDICT_TOKENS };
}

/** `usual` is what the options would be without `--max-tokens` and `--context`. */
export interface Sizes {
  sampling: Sampling;
  usual: Sampling;
}

export function samplingFor(
  settings: RunSettings,
  stages: readonly Stage[],
  probes: readonly PerfectAgent[],
  maxContext: number,
): Sizes {
  const exchanges = (role: Role, chosen = stages): Exchange[] =>
    probes.flatMap((p) => chosen.map((stage) => perfectExchange(p, stage, role)));
  const verified = stages.filter(({ mitigations }) => mitigations.some(({ review }) => review));
  const sizes = {
    workers: exchanges("worker"),
    verifiers: exchanges("verifier", verified),
    possible: exchanges("verifier"),
  };
  return samplingForExchanges(settings, sizes, maxContext);
}

/**
 * The default context leaves room for a retry and for the `possible` exchanges of a verifier whether or not the run
 * has them, so that it can share calls with the runs that do.
 */
export function samplingForExchanges(
  settings: RunSettings,
  { workers, verifiers = [], possible = [] }: { workers: Exchange[]; verifiers?: Exchange[]; possible?: Exchange[] },
  maxContext: number,
): Sizes {
  const most = (all: Exchange[], size: (exchange: Exchange) => number): number =>
    all.reduce((top, e) => Math.max(top, size(e)), 0);
  const roundUp = (n: number, step: number): number => Math.ceil(n / step) * step;

  const longestAnswer = most(workers, ({ answer }) => answer);
  const usualMaxTokens =
    Math.max(LEAST_MAX_TOKENS, roundUp(VERBOSITY * longestAnswer, 100)) + (settings.think ? THINKING_TOKENS : 0);
  const maxTokens = settings.maxTokens ?? usualMaxTokens;
  const longestPrompt = Math.max(
    most(workers, ({ prompt }) => prompt) + RETRY_TOKENS,
    most(possible, ({ prompt }) => prompt),
  );
  const usualContext = Math.min(maxContext, roundUp(longestPrompt + Math.max(maxTokens, longestAnswer), CONTEXT_STEP));
  const context = settings.context ?? usualContext;

  const needed = most([...workers, ...verifiers], ({ prompt, answer }) => prompt + answer);
  if (context > maxContext) {
    throw new SetupError(`--context is ${context}, but the model takes at most ${maxContext} tokens. Lower it.`);
  }
  if (context < needed) {
    throw contextTooSmall(context, `about ${needed} tokens`, needed <= maxContext ? usualContext : undefined);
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
