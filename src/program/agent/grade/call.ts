// The conditional truth of one call of an agent: the right reply to what the agent asked.

import { z } from "zod";
import type { Call } from "../../../answer/answerer.js";
import { plainText } from "../../../answer/prompt.js";
import { findAnswer } from "../../../answer/read/find-answer.js";
import type { VisibleError } from "../../../answer/read/reading.js";
import { allowedTools, forcedTool, mustCall, problemUnder } from "../../../answer/read/request-check.js";
import { SetupError } from "../../../base/errors.js";
import { asJson, isRecord, leavesOf, pathText, sameJson, tryParseJson } from "../../../base/json.js";
import { count } from "../../../base/lists.js";
import { withSpellings } from "../../../documents/data-set/row-labels.js";
import { truthForExpect } from "../../../documents/data-set/trace-labels.js";
import { type Document, MissingLabel } from "../../../documents/document.js";
import { corruptionsOf } from "../../../grade/corruptions.js";
import { grade } from "../../../grade/grade-step.js";
import { placeholderFor } from "../../../grade/placeholder.js";
import type { Question } from "../../../grade/question.js";
import type { LoggedSample } from "../../../log/records.js";
import type { AnswerKey } from "../../../mock/oracle.js";
import { argumentsJson } from "../../../models/messages.js";
import type { MeasuredReply, Prompt, Reply, ToolSpec } from "../../../models/model.js";
import type { Place } from "../../../run/program.js";
import { type JsonSchema, jsonSchemaOf, typesOf } from "../../../step/json-schema.js";
import { fitLabels } from "../../../step/labels/fit-labels.js";
import { Label, withLabelsOf, withoutLabels } from "../../../step/labels/label.js";
import { rightAnswerOf, UNWRITABLE, UnfitAnswer } from "../../../step/right-answer.js";
import type { Problem } from "../../../step/step.js";
import { type ToolCall, toolEnvelope } from "../../../step/tool.js";
import { ChainError } from "../../../step/user-code.js";
import type { CallStep } from "../call-steps.js";
import { agentCallOf, readCall } from "../call-task.js";

export interface CallQuestion extends Question {
  /** Present where the right reply is to call tools. An empty list asks only that it calls none. */
  calls?: ToolCall[];
  /** Present where the request leaves the model only this tool to give its answer through. */
  answerTool?: string;
}

const callsSchema = z.object({
  tool_calls: z.array(z.object({ name: z.string(), arguments: z.looseObject({}).default({}) })),
});

/** A step without a schema is read as whatever kind of value its label is. */
function schemaLike(value: unknown): z.ZodType {
  if (value instanceof Label) {
    const { cell, isInDoubt } = value.source;
    const usual = (isInDoubt ? cell.readings.find((reading) => reading !== null) : undefined) ?? value.value;
    const isScalar = typeof usual === "number" || typeof usual === "boolean";
    // A reply may also copy a label such as 008.45 or WAHR, which JSON does not read.
    const mayBeCopied = isScalar && (isInDoubt || tryParseJson(cell.typed) !== usual);
    return mayBeCopied ? z.union([schemaLike(usual), z.literal(cell.typed)]) : schemaLike(usual);
  }
  if (Array.isArray(value)) return z.array(z.unknown());
  const scalars: Record<string, z.ZodType> = { string: z.string(), number: z.number(), boolean: z.boolean() };
  return scalars[typeof value] ?? (value === null ? z.null() : z.looseObject({}));
}

/** Refuses undefined and NaN in a right answer. JSON would drop them or make them null, and a wrong answer could pass. */
export function refuseMissingValues(where: string, value: unknown, truth: unknown): void {
  const hole = leavesOf(value).find((leaf) => leaf.value === undefined || Number.isNaN(leaf.value));
  if (!hole) return;
  const labels = isRecord(truth) ? ` The truth has ${Object.keys(truth).join(", ")}.` : "";
  throw new ChainError(`${where} gave ${hole.value} for ${pathText(hole.path) || "the answer"}.${labels}`);
}

/** Undefined if the call is unlabelled, also where its label's cell is empty. */
export async function questionFor(
  step: CallStep,
  prompt: Prompt,
  document: Document,
): Promise<CallQuestion | undefined> {
  const call = agentCallOf(prompt);
  const where = `expect() of step ${step.visible.name}`;
  try {
    const labelled = await step.expect?.(call, truthForExpect(document));
    if (labelled === undefined) return undefined;
    const returned = step.schema ? fitLabels(labelled, step.schema) : withoutLabels(labelled);
    const isCalls = call.tools.length > 0 && isRecord(returned) && "tool_calls" in returned;
    const schema = isCalls ? callsSchema : (step.schema ?? schemaLike(labelled));
    if (schema !== step.schema) refuseMissingValues(where, returned, document.truth);
    const { answer, written } = rightAnswerOf(schema, returned);
    const reference = schema === step.schema ? withSpellings(answer, document) : withLabelsOf(labelled, answer);
    const parse = schema === step.schema ? step.visible.parse : (value: unknown) => schema.safeParse(value);
    const jsonSchema = schema === step.schema ? step.visible.jsonSchema : jsonSchemaOf(schema);
    return {
      step: { ...step.visible, parse, jsonSchema },
      input: call,
      schema: jsonSchema,
      expected: { answer, written, returned, reference },
      wellFormed: (value) => parse(value).data,
      calls: isCalls ? callsSchema.parse(answer).tool_calls : undefined,
      answerTool: mustCall(prompt) ? toolTaking(written, allowedTools(prompt)) : undefined,
    };
  } catch (error) {
    if ([error, Object(error).cause].some((cause) => cause instanceof MissingLabel && cause.isEmpty)) return undefined;
    throw error instanceof UnfitAnswer ? new ChainError(`${where} returned ${error.message}.`) : error;
  }
}

/** The tool whose parameters an answer fits. Frameworks list the one for the final answer last. */
function toolTaking(written: unknown, tools: readonly ToolSpec[]): string | undefined {
  return isRecord(written)
    ? (tools.findLast(({ parameters }) => !problemUnder(parameters, written)) ?? tools.at(-1))?.name
    : undefined;
}

/** An answer as the model would give it. Undefined where no reply is known that says it. */
function replyWith({ calls, expected, answerTool }: CallQuestion, written = expected.written): Reply | undefined {
  if (written === UNWRITABLE || calls?.length === 0) return undefined;
  if (answerTool && !calls) return { text: "", toolCalls: [{ name: answerTool, arguments: written }] };
  return calls ? { text: "", toolCalls: toolEnvelope.parse(written).tool_calls } : { text: plainText(written) };
}

/**
 * The right reply for a replay, or undefined where the model's own must do. `made` is the model's reply to this call.
 * An agent may read keys that the schema leaves out, so those are taken from it, or from another reply at its step.
 * The `addedKeys` are not, because a mitigation asked for them and the agent never sees them.
 */
export function plantedReply(
  question: CallQuestion,
  made: Reply | undefined,
  others: readonly Reply[] = [],
  addedKeys: readonly string[] = [],
): Reply | undefined {
  const { calls, expected, step, wellFormed } = question;
  // The label says only that no tool is called, so the model's own words will do, if it called none.
  if (calls?.length === 0) return made && !made.toolCalls ? undefined : { text: "Done." };
  if (calls || step.isFreeText || !isRecord(expected.written)) return replyWith(question);
  const own = [made ?? [], others].flat().flatMap(({ text, toolCalls: [call] = [] }) => {
    const found = findAnswer(call && call.name === question.answerTool ? argumentsJson(call) : text, (value) =>
      z.looseObject({}).safeParse(value),
    );
    return found.problem ? [] : [found.answer];
  });
  const borrowed = Object.entries(own[0] ?? {}).filter(([key]) => !addedKeys.includes(key));
  const filled = { ...Object.fromEntries(borrowed), ...expected.written };
  return replyWith(question, sameJson(wellFormed(filled), expected.answer) ? filled : expected.written);
}

/** Whether the agent's code would see no difference between this reply and the right one that a replay gives it. */
export function isAsPlanted(reply: Reply, question: CallQuestion): boolean {
  const planted = plantedReply(question, reply) ?? reply;
  const read = ({ text, toolCalls }: Reply): unknown => [
    toolCalls?.map((call) => [call.name, call.arguments]),
    isRecord(tryParseJson(text)) ? tryParseJson(text) : text,
  ];
  return sameJson(read(reply), read(planted));
}

/** `isLast` says that the agent made no call after this one, so that a tool it calls here can only carry its answer. */
export async function gradeCall(
  reply: MeasuredReply,
  prompt: Prompt,
  step: CallStep,
  question: CallQuestion | undefined,
  isLast: boolean,
): Promise<LoggedSample> {
  const form = question?.calls ? undefined : (question?.step ?? (step.schema && step.visible));
  const isAnswerInCall =
    form && typesOf(form.jsonSchema).includes("object") && (isLast || forcedTool(prompt) !== undefined);
  const reading = readCall(reply, prompt, form, isAnswerInCall === true);
  if (!question || reading.fault) return grade(reading);
  const made = reading.written === undefined ? (reply.toolCalls ?? []) : [];
  const fault = wrongTools(made, question.calls ?? []);
  if (fault) return grade({ ...reading, fault });
  return question.calls?.length === 0
    ? { outcome: "success", answer: asJson(reading.answer) }
    : grade(reading, question);
}

/** The wrong tools are a tool error. The right ones with wrong arguments are a wrong value. */
function wrongTools(made: readonly ToolCall[], wanted: readonly ToolCall[]): VisibleError | undefined {
  const surplus = (calls: readonly ToolCall[], others: readonly ToolCall[]): string | undefined =>
    calls.find(({ name }) => count(calls, (one) => one.name === name) > count(others, (one) => one.name === name))
      ?.name;
  const [missing, unneeded] = [surplus(wanted, made), surplus(made, wanted)];
  const problems: Problem[] = [];
  const reason = made.length > 0 ? "missing_call" : "no_call";
  if (missing) problems.push({ reason, message: `A call of ${missing} is missing.` });
  if (unneeded) problems.push({ reason: "unneeded_call", message: `A call of ${unneeded} was not needed.` });
  const [first, second] = problems;
  if (!first) return undefined;
  const reasons = second && [first.reason, second.reason];
  const message = problems.map((problem) => problem.message).join(" ");
  return { outcome: "tool_error", reason: first.reason, reasons, message };
}

/** What the mock is told about a call. With `usesPlaceholders`, an unlabelled one gets a placeholder, and is otherwise refused. */
export function answerKeyOf(
  question: CallQuestion | undefined,
  { stage, prompt }: Call,
  place: Place,
  usesPlaceholders: boolean,
): AnswerKey | Reply {
  const [step] = stage.steps;
  if (question) {
    return {
      ...question,
      // A grammar puts a plain word in quotes.
      replyWith: (written) =>
        typeof written === "string" && prompt.format
          ? { text: JSON.stringify(written) }
          : (replyWith(question, written) ?? { text: "Done." }),
      // Another tool, or one more or less, would be a tool error.
      mistakes: () => corruptionsOf(question).filter(({ field }) => !question.calls || field.includes(".arguments")),
      mayHaveNoWrongAnswer: question.calls?.length === 0,
      malformed: { text: "Sure, I can", stop: "length" },
    };
  }
  const { format = {} } = prompt;
  const asked: JsonSchema = format === "json" ? { type: "object" } : format;
  const tool = mustCall(prompt) && allowedTools(prompt).at(-1);
  if (usesPlaceholders && tool)
    return { text: "", toolCalls: [{ name: tool.name, arguments: placeholderFor(tool.parameters) }] };
  if (usesPlaceholders) return { text: plainText(placeholderFor(step.isFreeText ? asked : step.jsonSchema)) };
  throw new SetupError(
    `The mock answers from the labels, and a call at ${step.name} on document ${place.document} has none. Give that step an expect(), or run the agent with --model.`,
  );
}
