import { canHoldCalls, withCallGrammar } from "../grammar/call-grammar.js";
import { safeSchema } from "../grammar/safe-schema.js";
import { defineMitigation } from "../mitigation.js";
import type { Draft } from "../prompt.js";
import { rewritten } from "../read/rewritten.js";
import { writtenCalls } from "../read/written-calls.js";
import type { OwnRequest, Task } from "../task.js";

/** A chain's native tool calls are left free, as a format suppresses them. */
function constrained(draft: Draft, task: Task): Draft {
  if (draft.role === "worker" && canHoldCalls(task)) return withCallGrammar(draft, task);
  return draft.tools || (draft.role === "worker" && task.steps[0].isFreeText)
    ? draft
    : { ...draft, format: safeSchema(draft.schema) };
}

/** Under a grammar a call comes as text, and the agent must get it as a call. */
const withCallsRead = (task: Task, { prompt }: OwnRequest): Task => ({
  ...task,
  read(given, prepare) {
    const { calls } = writtenCalls(given.text, prompt) ?? {};
    const reply = calls ? rewritten(given, task, "", calls) : given;
    return { reply, ...task.read(reply, prepare) };
  },
});

/** Restricts decoding to the schema, for the verifier too, or at an agent's step with tools to its calls and its answer. */
export const constrain = defineMitigation({
  name: "constrain",
  summary: "lets the model write only what fits the step's schema",
  helpsWith: { format_error: 1 },
  prefersSchema: true,
  fusable: true,
  create: () => ({
    adapt: constrained,
    passesThrough: (task) => !canHoldCalls(task),
    sample: (inner, task) => inner(task.own && canHoldCalls(task) ? withCallsRead(task, task.own) : task),
  }),
});
