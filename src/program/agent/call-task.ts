// One request of an agent as a task, so that it is read, retried, voted on and verified as a chain's step is.

import type { z } from "zod";
import { plainText } from "../../answer/prompt.js";
import { describeIssues } from "../../answer/read/describe-issues.js";
import { type Found, findAnswer } from "../../answer/read/find-answer.js";
import { faultOfEnding, formatError, type Reading } from "../../answer/read/reading.js";
import { errorInCalls, errorInFormat, forcedTool, missingCall } from "../../answer/read/request-check.js";
import { dropThinking } from "../../answer/read/thinking.js";
import { topLevelJson } from "../../answer/read/top-level.js";
import type { OwnRequest, Task } from "../../answer/task.js";
import { isRecord, tryParseJson } from "../../base/json.js";
import type { MeasuredReply, Message, Prompt, ToolSpec } from "../../models/model.js";
import { formOf } from "../../step/form.js";
import { isPlain, type JsonSchema, typesOf } from "../../step/json-schema.js";
import type { Step } from "../../step/step.js";
import { textKey } from "../../step/text-key.js";
import { toolBefore } from "./step-pattern.js";

/** How the replies of a step are read. */
export type ReplyForm = Pick<Step, "parse" | "jsonSchema">;

const LONGEST_WORD = 20;

/** One request of the agent, as `match` and `expect` see it. */
export interface AgentCall {
  messages: (Omit<Message, "role"> & { role: Message["role"] | "tool" })[];
  tools: ToolSpec[];
  /** The text of the last message. */
  last: string;
  /** The tool whose result the call follows, if it follows one. */
  after?: string;
}

/** Holds the settings of every step that is found, and takes the calls of any step beyond their limit. */
export const OTHER = "other";

export function agentCallOf(prompt: Prompt): AgentCall {
  const { messages, tools = [] } = prompt;
  return {
    messages: messages.map((message) => (message.resultOf ? { ...message, role: "tool" } : message)),
    tools,
    last: messages.at(-1)?.content ?? "",
    after: toolBefore(prompt),
  };
}

export function callTask(step: Step, document: string, request: Omit<OwnRequest, "brief">): Task {
  const { prompt } = request;
  const said = (messages: Message[]): string => messages.map(({ content }) => content).join("\n\n");
  const duty = said(prompt.messages.filter(({ role }) => role === "system")) || "Do what the data asks.";
  const { shape, jsonSchema: schema } = step;
  const brief = { duty, shape, schema, isPlain: isPlain(schema) };
  return {
    steps: [step],
    brief,
    document,
    earlier: {},
    input: undefined,
    data: said(prompt.messages.filter(({ role }) => role !== "system")),
    own: { brief, ...request },
    read: (reply, prepare) =>
      prepare
        ? readOtherForm(reply, prompt, step, prepare)
        : readCall(reply, prompt, step.isFreeText ? undefined : step),
  };
}

/** A mitigation has asked for the answer in another form. The agent must get it in the form that it asked for itself. */
function readOtherForm(
  reply: MeasuredReply,
  prompt: Prompt,
  step: Step,
  prepare: (value: unknown) => unknown,
): Reading {
  const reading = readCall(
    reply,
    { ...prompt, format: undefined },
    { ...step, parse: (value) => step.parse(prepare(value)) },
  );
  if (reading.written === undefined || reply.toolCalls) return reading;
  return { ...reading, reply: { ...reply, text: plainText(prepare(reading.written)) } };
}

/**
 * Reads a reply by what its request allows, and then by its step's form. Without a form, any text is an answer. A reply
 * that calls tools is the answer `{ tool_calls }`, unless `isAnswerInCall` makes its arguments the answer.
 */
export function readCall(
  reply: MeasuredReply,
  prompt: Prompt,
  form: ReplyForm | undefined,
  isAnswerInCall = forcedTool(prompt) !== undefined,
): Reading {
  const fault = faultOfEnding(reply);
  const calls = reply.toolCalls?.map(({ name, arguments: given = {} }) => ({ name, arguments: given })) ?? [];
  if (calls.length > 0 && !fault) {
    const error = errorInCalls(calls, prompt);
    if (error || !form || !isAnswerInCall || calls.length > 1) return { answer: { tool_calls: calls }, fault: error };
    const written = calls[0]?.arguments;
    const parsed = form.parse(written);
    return parsed.success
      ? { answer: parsed.data, written }
      : { fault: formatError(describeIssues(parsed.error.issues, written)) };
  }
  const error = !fault && (missingCall(reply.text, prompt) ?? errorInFormat(reply.text, prompt));
  if (error) return { fault: error };
  if (!form && !fault && prompt.format) return { answer: tryParseJson(reply.text) };
  if (!form) return fault ? { fault } : { answer: dropThinking(reply.text).trim() };

  const found = findIn(reply.text, form);
  // An agent that wants one word often allows a token or two, and takes the reply although it is cut off.
  const isWord =
    reply.stop === "length" && !found.problem && isPlain(form.jsonSchema) && reply.text.length <= LONGEST_WORD;
  if (fault && !isWord) return { fault };
  return found.problem ? { fault: formatError(found.problem) } : found;
}

function findIn(reply: string, { parse, jsonSchema }: ReplyForm): Found<unknown> {
  if (typesOf(jsonSchema).includes("object")) return findAnswer(reply, parse);
  const text = dropThinking(reply).trim();
  if (text === "") return { problem: { reason: "empty", message: "The reply is empty." } };
  const readings = isPlain(jsonSchema) ? plainReadings(text, jsonSchema) : listsIn(text);
  let refusal: z.ZodError | undefined;
  for (const written of readings) {
    const parsed = parse(written);
    if (parsed.success) return { answer: parsed.data, written, wasExtracted: plainText(written) !== text };
    refusal ??= parsed.error;
  }
  return {
    problem: refusal
      ? describeIssues(refusal.issues, readings[0])
      : { reason: "no_json", message: "The reply holds no JSON list." },
  };
}

/** The whole reply, as it is and without regard to case or decoration. A value inside a sentence is not taken. */
function plainReadings(text: string, schema: JsonSchema): unknown[] {
  const key = textKey(text);
  const members = formOf(schema).members.filter((member) => textKey(String(member)) === key);
  const value = tryParseJson(key);
  const isScalar = value !== undefined && typeof value !== "string" && !isRecord(value) && !Array.isArray(value);
  return [text, ...(members.length === 1 ? members : []), ...(isScalar ? [value] : [])];
}

function listsIn(text: string): unknown[] {
  const whole = tryParseJson(text.replace(/^```\w*|```$/g, ""));
  if (whole !== undefined) return [whole];
  return topLevelJson(text)
    .toReversed()
    .flatMap(({ start, end, valid }) => (valid ? [JSON.parse(text.slice(start, end))] : []));
}
