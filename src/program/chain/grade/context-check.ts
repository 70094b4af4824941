import type { Call } from "../../../answer/answerer.js";
import { estimatePromptTokens } from "../../../models/estimate-tokens.js";
import type { MeasuredReply } from "../../../models/model.js";
import { WINDOW_SLACK } from "../../../models/transcript.js";
import { contextTooSmall, withRoomToRetry } from "../../../teach/sizing.js";
import { perfectExchange } from "../sizes.js";
import type { PerfectAgent } from "./perfect-agent.js";

/**
 * A full context counts against the model only if its own output filled it. If a perfect agent would not have fitted
 * either, the context is too small, and the check stops the run. Make one check for each try.
 */
export function contextCheck(perfect: PerfectAgent): (call: Call, reply: MeasuredReply) => void {
  // The first prompt holds no output of the model, so it can calibrate the estimate against the server's token count.
  let first: { call: Call; tokens: number } | undefined;
  return (call, { stop, promptTokens, outputTokens, partialTokens }) => {
    const { stage } = call;
    const asked = stage[call.role].sampling.context;
    if (stage.index === 0 && call.role === "worker" && call.n === 1 && promptTokens) {
      first = { call, tokens: promptTokens };
    }
    if (stop !== "context") return;
    // A server may ignore the context that was asked for. The point where it cut the reply then shows its real one.
    const reached = promptTokens && outputTokens && !partialTokens ? promptTokens + outputTokens : asked;
    const context = reached < asked - WINDOW_SLACK ? reached : asked;
    const ideal = perfectExchange(perfect, stage, call.role);
    // The model never ran a prompt that the server refused, and what a retry adds to a prompt is the set-up's doing.
    const refusedFairPrompt =
      promptTokens === null && estimatePromptTokens(call.prompt) <= withRoomToRetry(ideal).prompt;
    // Where no perfect agent gets this far, the earlier answers in the prompt are the model's own words.
    if (stage.index > perfect.turns.length && !refusedFairPrompt) return;
    const scale = first && call.role === "worker" ? first.tokens / estimatePromptTokens(first.call.prompt) : 1;
    if (refusedFairPrompt || scale * (ideal.prompt + ideal.answer) > context) {
      const need = `more at ${stage.steps[0].name} on document ${perfect.document.id}`;
      throw contextTooSmall(context, need, Math.max(asked, 2 * context));
    }
  };
}
