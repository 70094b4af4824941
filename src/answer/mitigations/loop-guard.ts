import { count } from "../../base/lists.js";
import { sameCall } from "../../models/messages.js";
import type { Message, NativeCall, Reply } from "../../models/model.js";
import { withTurns } from "../draft.js";
import { feedbackTurns } from "../feedback.js";
import { defineMitigation } from "../mitigation.js";
import type { Task } from "../task.js";

/** What each earlier making of this call has returned. Results follow their calls in order, where they have no id. */
function resultsOf(call: NativeCall, messages: readonly Message[]): string[] {
  return messages.flatMap(({ toolCalls = [] }, turn) =>
    toolCalls.flatMap((made, index) => {
      if (!sameCall(made, call)) return [];
      const results = messages.slice(turn + 1, turn + 1 + toolCalls.length).filter(({ resultOf }) => resultOf);
      return (results.find(({ resultOf }) => made.id && resultOf?.id === made.id) ?? results[index])?.content ?? [];
    }),
  );
}

function repeatedCall({ toolCalls = [] }: Reply, { own }: Task): NativeCall | undefined {
  return toolCalls.find((call) => {
    const [last, before] = resultsOf(call, own?.prompt.messages ?? []).reverse();
    return last !== undefined && last === before;
  });
}

/** The model is told once. If it makes the call all the same, as it may when it polls, the agent gets it. */
export const loopGuardAtCalls = defineMitigation({
  name: "loop_guard",
  summary: "tells the model when it repeats a call that has twice given the same result",
  helpsWith: {},
  obstacle: (step) => (step.hasToolsPerRequest ? undefined : "a chain's step makes its calls only once"),
  mostCalls: (inner) => 2 * inner,
  create: () => ({
    passesThrough: ({ own }) => count(own?.prompt.messages ?? [], ({ resultOf }) => resultOf) < 2,
    async sample(inner, task) {
      const first = await inner(task);
      const call = repeatedCall(first.reply, task);
      if (!call) return first;
      const why = `You have called ${call.name} with these arguments twice, and got the same result both times. Use that result, or do something else.`;
      const second = await inner(withTurns(task, feedbackTurns(task, first.reply, why)));
      if (second.fault) return first;
      return repeatedCall(second.reply, task)
        ? second
        : { ...second, repaired: { by: "asking", reason: "repeated_call" } };
    },
  }),
});
