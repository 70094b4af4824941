// Tells the visible errors that an agent got over from those that ended its document. It needs no label.

import { resultOfEnding } from "../../../analysis/trials/trial.js";
import { mustCall } from "../../../answer/read/request-check.js";
import { writtenCalls } from "../../../answer/read/written-calls.js";
import { isVisible } from "../../../grade/outcome.js";
import type { LoggedAgentCall, LoggedEnding } from "../../../log/records.js";
import type { MeasuredReply, Prompt } from "../../../models/model.js";
import { isComplaint, toolBefore } from "../step-pattern.js";

export interface MadeCall {
  call: LoggedAgentCall;
  prompt: Prompt;
  reply: MeasuredReply;
}

const isError = ({ call }: MadeCall): boolean => isVisible(call.attempts.at(-1)?.outcome ?? "success");

/** The offered tools that a reply called, or wrote a call of. */
function toolsIn({ prompt, reply }: MadeCall): string[] {
  const calls = reply.toolCalls ?? writtenCalls(reply.text, prompt)?.calls ?? [];
  return calls.map(({ name }) => name).filter((name) => prompt.tools?.some((tool) => tool.name === name));
}

/** Whether a later call goes on with the same conversation, or asks the same again. */
function follows(later: MadeCall, earlier: MadeCall): boolean {
  const start = ({ prompt }: MadeCall): unknown => prompt.messages.find(({ role }) => role === "user")?.content;
  return later.prompt.messages.length > earlier.prompt.messages.length || start(later) === start(earlier);
}

/** Some frameworks take what the schema does not, such as "5" for 5 or a call in the text. Then the tool simply ran. */
function wasTaken(failed: MadeCall, later: readonly MadeCall[], { stop }: LoggedEnding): boolean {
  const [next] = later;
  const reason = failed.call.attempts.at(-1)?.reason ?? "";
  if (!next) return !stop && (reason === "wrapped_json" || (mustCall(failed.prompt) && toolsIn(failed).length > 0));
  return (
    toolsIn(failed).includes(toolBefore(next.prompt) ?? "") && !isComplaint(next.prompt.messages.at(-1)?.content ?? "")
  );
}

function wasMadeGood(failed: MadeCall, later: readonly MadeCall[]): boolean {
  const wanted = toolsIn(failed);
  const isToolError = failed.call.attempts.at(-1)?.outcome === "tool_error";
  return later.some(
    (one) =>
      !isError(one) &&
      (!isToolError ||
        (wanted.length > 0 ? toolsIn(one).some((name) => wanted.includes(name)) : toolsIn(one).length > 0)),
  );
}

/** The calls, with a mark on each error that the document never got over. In one that passed, there is none. */
export function withRecoveries(made: readonly MadeCall[], ending: LoggedEnding): LoggedAgentCall[] {
  const hasFailed = resultOfEnding(ending) !== "passed";
  return made.map((one, index) => {
    if (!isError(one)) return one.call;
    const later = made.slice(index + 1).filter((other) => follows(other, one));
    const isFinal = hasFailed && !wasTaken(one, later, ending) && !wasMadeGood(one, later);
    return { ...one.call, recovered: !isFinal };
  });
}
