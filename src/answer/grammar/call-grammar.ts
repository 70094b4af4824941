import { present } from "../../base/lists.js";
import { oneLine } from "../../base/words.js";
import type { JsonSchema } from "../../step/json-schema.js";
import { objectOf, placedAt } from "../../step/json-schema.js";
import { answerRule, callShape } from "../feedback.js";
import type { Draft } from "../prompt.js";
import { withSystemText } from "../prompt.js";
import { allowedTools, inlinedSchema, mustCall } from "../read/request-check.js";
import type { Task } from "../task.js";
import { safeSchema } from "./safe-schema.js";

// Holds an agent's reply to the calls that its request allows, or to its answer. Ollama ignores `tool_choice`, and on most
// servers a grammar cannot stand beside tools. So the prompt lists the tools, and the call comes back as text.

/** The schema of the final answer, where the reply may be one. */
function answerSchema({ own, steps, brief }: Task): JsonSchema | undefined {
  const { format } = own?.prompt ?? {};
  if (!own || mustCall(own.prompt)) return undefined;
  if (!steps[0].isFreeText && !brief.isPlain) return brief.schema;
  return format && (format === "json" ? { type: "object" } : inlinedSchema(format));
}

/** Whether a grammar can allow every right reply. It cannot where the answer is free text. */
export const canHoldCalls = (task: Task): boolean =>
  task.own !== undefined &&
  allowedTools(task.own.prompt).length > 0 &&
  (mustCall(task.own.prompt) || answerSchema(task) !== undefined);

/** Tells the model how to call a tool and how to answer. A server shows it no schema, and many templates no form of call. */
export function withToolNote(draft: Draft, task: Task): Draft {
  const tools = allowedTools(present(task.own, "request").prompt);
  const note = [
    "To use a tool, reply with its call alone, and wait for the result. Never guess what a tool would return. The calls are:",
    ...tools.map((tool) => `${callShape(tool)} ${oneLine(tool.description)}`.trimEnd()),
    ...(answerSchema(task)
      ? [`Once you have used every tool that you need, give your answer. ${answerRule(task)}`]
      : []),
  ].join("\n");
  return draft.messages[0]?.content.includes(note)
    ? draft
    : { ...draft, messages: withSystemText(draft.messages, `\n${note}`) };
}

/** The tools that `spent` names are left out, if the reply can be anything else. */
export function withCallGrammar(draft: Draft, task: Task, spent: readonly string[] = []): Draft {
  const allowed = allowedTools(present(task.own, "request").prompt);
  const others = allowed.filter(({ name }) => !spent.includes(name));
  const calls = (others.length > 0 || answerSchema(task) ? others : allowed).map(({ name, parameters }) =>
    objectOf({ name: { const: name }, arguments: inlinedSchema(parameters) }),
  );
  const anyOf = [calls, answerSchema(task) ?? []].flat().map((branch, index) => placedAt(`/anyOf/${index}`, branch));
  return { ...withToolNote(draft, task), toolChoice: "none", format: safeSchema({ anyOf }) };
}
