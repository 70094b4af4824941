import { SetupError } from "../base/errors.js";
import type { ChatRequest, MeasuredReply } from "../models/model.js";
import { splitThinking } from "./read/thinking.js";

/** An empty pair of marks is how some templates say that thinking is off. */
export function hasThought({ text, thinking = "" }: MeasuredReply): boolean {
  const result = splitThinking(text);
  return thinking.trim() !== "" || (result.hasThought && !/^\s*(<think>)?\s*<\/think>/.test(text));
}

/**
 * Some models think although they are told not to. The default token limit has no room for that, so a reply that is cut
 * off must not count against the model. If the chat template writes the opening mark, such a reply has no mark at all,
 * and only the model's earlier replies (`thoughtBefore`) show that it thinks.
 */
export function refuseCutOffThinking(
  model: string,
  { sampling, tag }: Pick<ChatRequest, "sampling" | "tag">,
  reply: MeasuredReply,
  thoughtBefore: boolean,
): void {
  if (sampling.think !== false || reply.stop !== "length" || !(thoughtBefore || hasThought(reply))) return;
  const flag = tag.role === "verifier" ? "--verifier-think" : "--think";
  throw new SetupError(
    `${model} thinks although it was asked not to, and so ran out of its ${sampling.maxTokens} tokens at ${tag.step} on document ${tag.document}. That is not held against it.\nAdd ${flag}, which gives it room, or set a limit of your own with --max-tokens.`,
  );
}
