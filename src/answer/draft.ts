import { withoutUndefined } from "../base/settings.js";
import type { Message, Prompt } from "../models/model.js";
import { safeSchema } from "./grammar/safe-schema.js";
import type { Mitigation } from "./mitigation.js";
import { type Draft, firstDraft, replyRule, withSystemText, withUserText } from "./prompt.js";
import type { OwnRequest, Task } from "./task.js";

/** The prompt of a task's first attempt, before the mitigations adapt it. */
export function draftFor({ brief, data, own, steps: [{ instructions }] }: Task): Draft {
  if (!own) return firstDraft(brief, data);
  const draft: Draft = { role: "worker", schema: brief.schema, ...own.prompt };
  // A program that writes its own prompts keeps them, so a set-up's instructions are added to them.
  if (instructions) draft.messages = withSystemText(draft.messages, `\n${instructions}`);
  if (brief === own.brief) return draft;
  const { duty, replyNotes = [], shape } = brief;
  const rules = [
    duty.replace(own.brief.duty, "").trim(),
    ...replyNotes,
    shape !== own.brief.shape && shape && replyRule(shape),
  ];
  const addition = rules.filter(Boolean).join("\n");
  // The program's own schema would rule out the form that is now asked for.
  const isHeldToOldForm = typeof draft.format === "object" && brief.schema !== own.brief.schema;
  return {
    ...draft,
    messages: addition ? withUserText(draft.messages, addition) : draft.messages,
    format: isHeldToOldForm ? safeSchema(brief.schema) : draft.format,
  };
}

export function promptOf(draft: Draft, task: Task, mitigations: readonly Mitigation[]): Prompt {
  const adapted = draft.isAside
    ? draft
    : mitigations.reduce((sofar, { adapt }) => adapt?.(sofar, task) ?? sofar, draft);
  const { messages, tools, toolChoice, format, formatDetails } = adapted;
  const prompt = { messages, ...(tools && { tools }), ...(format && { format }) };
  if (!task.own) return prompt;
  // The details describe the program's own schema, and no other.
  const details = format === task.own.prompt.format ? formatDetails : undefined;
  return Object.assign(prompt, withoutUndefined({ toolChoice: tools && toolChoice, formatDetails: details }));
}

/** Whether no mitigation has changed the prompt that the program wrote. */
export function isAsWritten({ messages, tools, toolChoice, format }: Prompt, { prompt: own }: OwnRequest): boolean {
  const hasOwnMessages =
    messages.length === own.messages.length && messages.every((one, index) => one === own.messages[index]);
  return hasOwnMessages && tools === own.tools && toolChoice === own.toolChoice && format === own.format;
}

/** The same task, whose prompt gets one more change before it is sent. */
export const adjusted = (task: Task, change: (draft: Draft) => Draft): Task => ({
  ...task,
  adjust: (draft) => change(task.adjust?.(draft) ?? draft),
});

/** The same task, with more turns at the end of its prompt. */
export const withTurns = (task: Task, turns: readonly Message[]): Task =>
  adjusted(task, (draft) => ({ ...draft, messages: [...draft.messages, ...turns] }));
