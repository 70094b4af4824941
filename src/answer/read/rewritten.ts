import { shortId } from "../../models/messages.js";
import type { MeasuredReply, NativeCall } from "../../models/model.js";
import type { Task } from "../task.js";

/** A reply with other content. What the server said beside it, such as why it ended, no longer holds. */
export function rewritten(
  original: MeasuredReply,
  { data }: Pick<Task, "data">,
  text: string,
  calls?: readonly NativeCall[],
): MeasuredReply {
  const { envelope: _envelope, logprobs: _logprobs, unsure: _unsure, ...rest } = original;
  const toolCalls = calls?.map((call, index) => ({ ...call, id: call.id ?? shortId([data, call, index]) }));
  return { ...rest, text, toolCalls };
}
