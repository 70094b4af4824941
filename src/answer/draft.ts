import type { Message, Prompt } from "../models/model.js";
import { safeSchema } from "./grammar/safe-schema.js";
import type { Mitigation } from "./mitigation.js";
import { type Draft, firstDraft, replyRule } from "./prompt.js";
import type { Task } from "./task.js";

/** The prompt of a task's first attempt, before the mitigations adapt it. */
export function draftFor({ brief, data, own }: Task): Draft {
  if (!own) return firstDraft(brief, data);
  const draft: Draft = { ...own.prompt, role: "worker", schema: brief.schema };
  if (brief === own.brief) return draft;
  const { duty, replyNotes = [], shape } = brief;
  const rules = [
    duty.replace(own.brief.duty, "").trim(),
    ...replyNotes,
    shape !== own.brief.shape && shape && replyRule(shape),
  ];
  const addition = rules.filter(Boolean).join("\n");
  const last = draft.messages.at(-1);
  // Some templates refuse two user turns in a row.
  const messages: Message[] =
    last?.role === "user" && !last.resultOf
      ? draft.messages.with(-1, { ...last, content: `${last.content}\n\n${addition}` })
      : [...draft.messages, { role: "user", content: addition }];
  // The program's own schema would rule out the form that is now asked for.
  const isHeldToOldForm = typeof draft.format === "object" && brief.schema !== own.brief.schema;
  return {
    ...draft,
    messages: addition ? messages : draft.messages,
    format: isHeldToOldForm ? safeSchema(brief.schema) : draft.format,
  };
}

export function promptOf(draft: Draft, task: Task, mitigations: readonly Mitigation[]): Prompt {
  const { messages, tools, format } = mitigations.reduce(
    (adapted, { adapt }) => adapt?.(adapted, task) ?? adapted,
    draft,
  );
  return { messages, ...(tools && { tools }), ...(format && { format }) };
}
