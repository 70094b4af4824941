// How long a chain's prompts and answers are, as a perfect agent's way through some documents shows.

import { promptOf } from "../../answer/draft.js";
import { firstDraft } from "../../answer/prompt.js";
import { type Stage, usesVerifier } from "../../answer/stage.js";
import { verifierDraft } from "../../answer/verifier.js";
import { jsonText } from "../../base/json.js";
import { sum } from "../../base/lists.js";
import { estimatePromptTokens, estimateTokens } from "../../models/estimate-tokens.js";
import type { Role } from "../../models/model.js";
import { type Exchange, LEAST_MAX_TOKENS, largestOf, type TokenSizes, withRoomToRetry } from "../../teach/sizing.js";
import type { PerfectAgent } from "./grade/perfect-agent.js";

const VERDICT_TOKENS = 40;
/** How many earlier answers a step is taken to show, where none is known. */
const ANSWERS_SHOWN = 2;

/** Estimates the tokens of a stage's prompt and answer. Where no labels lead, it assumes the document and long answers. */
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

/** There is always room for a retry and a verifier, so that runs with and without them share cached calls. */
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
