import { clip } from "../base/words.js";
import { shortId } from "../models/messages.js";
import type { Message, Reply, ToolSpec } from "../models/model.js";
import { shapeOf } from "../step/json-schema.js";
import { replyRule } from "./prompt.js";
import { allowedTools, inlinedSchema, mustCall } from "./read/request-check.js";
import { dropThinking } from "./read/thinking.js";
import type { Task } from "./task.js";

// What a model is told after a reply that was not accepted, in the form that its request asked for.

type Asked = Pick<Task, "brief" | "steps" | "own">;

const MOST_QUOTED = 500;
const MOST_FEEDBACK = 500;

/** A call of this tool as a model can write it, in placeholders alone. */
export const callShape = ({ name, parameters }: ToolSpec): string =>
  `{"name":${JSON.stringify(name)},"arguments":${shapeOf(inlinedSchema(parameters))}}`;

/** How to give the answer, or undefined where any text is one. */
export function answerRule({ brief, own, steps }: Asked): string | undefined {
  const { shape, isPlain } = brief;
  if (!steps[0].isFreeText) return shape && (isPlain ? `Reply only with: ${shape}` : replyRule(shape));
  const format = own?.prompt.format;
  return format && (format === "json" ? "Reply only in JSON." : replyRule(shapeOf(inlinedSchema(format))));
}

/** What to do next, where the program's own request offers tools. */
export function toolRule(task: Asked): string | undefined {
  const prompt = task.own?.prompt;
  const tools = prompt ? allowedTools(prompt) : [];
  if (!prompt || tools.length === 0) return undefined;
  const forms = `${tools.length > 1 ? "one of these forms" : "this form"}:\n${tools.map(callShape).join("\n")}`;
  if (mustCall(prompt)) return `Reply only with a tool call, in ${forms}`;
  return `If you still need a tool, reply only with its call, in ${forms}\nOtherwise give your answer. ${answerRule(task) ?? ""}`.trimEnd();
}

/** The turns that follow a failed attempt. Only the last failure is shown, so the prompt cannot grow. */
export function feedbackTurns(task: Asked, failed: Reply, why: string, mostQuoted = MOST_QUOTED): Message[] {
  const rule =
    toolRule(task) ??
    (task.brief.shape === undefined
      ? "Make the right tool calls now."
      : `Answer again. ${answerRule(task) ?? ""}`.trimEnd());
  const content = `${clip(why, MOST_FEEDBACK)}\n${rule}`;
  const said = clip(dropThinking(failed.text).trim(), mostQuoted);
  if (task.own?.prompt.tools && failed.toolCalls?.length) {
    // In a tool loop a model expects a result for each call, and some servers insist on one.
    const toolCalls = failed.toolCalls.map((call, index) => ({ ...call, id: shortId([why, index]) }));
    const results = toolCalls.map(
      ({ id, name }): Message => ({ role: "user", content: `Nothing was run. ${content}`, resultOf: { id, name } }),
    );
    return [{ role: "assistant", content: said, toolCalls }, ...results];
  }
  return [
    {
      role: "assistant",
      content: (failed.toolCalls ? clip(JSON.stringify(failed.toolCalls), mostQuoted) : said) || "(nothing)",
    },
    { role: "user", content },
  ];
}
