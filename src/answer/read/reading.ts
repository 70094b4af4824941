import { canonicalJson, isRecord } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { clip, listed } from "../../base/words.js";
import type { MeasuredReply } from "../../models/model.js";
import type { Problem, Step } from "../../step/step.js";
import { type ToolCall, toolEnvelope } from "../../step/tool.js";
import { ownCode } from "../../step/user-code.js";
import { type Lease, type Permission, permit } from "../permission-gate.js";
import { describeIssues } from "./describe-issues.js";
import { findAnswer } from "./find-answer.js";
import { dropThinking, splitThinking } from "./thinking.js";

/** An error that code can see. */
export interface VisibleError extends Problem {
  outcome: "format_error" | "tool_error";
}

/** What is made of one reply. Without a fault, the answer is well formed. */
export interface Reading {
  answer?: unknown;
  /** The answer as the model wrote it, before any transform of the schema. */
  written?: unknown;
  fault?: VisibleError;
  /** The reply held more than the bare answer, such as a sentence or a code fence. */
  wasExtracted?: boolean;
  /** Where a mitigation asked for another form: the reply as the program would have got it without. */
  reply?: MeasuredReply;
  /** How likely a pool finds each copied value, where a mitigation has asked it. */
  support?: Support[];
  /** The gate's decision on each tool call. */
  gate?: { tool: string; decision: Permission["decision"] }[];
}

export interface Support {
  key: string;
  probability: number;
}

export const formatError = (problem: Problem): VisibleError => ({ outcome: "format_error", ...problem });
export const toolError = (reason: string, message: string): VisibleError => ({
  outcome: "tool_error",
  reason,
  message,
});

const badEnding = (reason: string, message: string): VisibleError => formatError({ reason, message });

const BAD_ENDINGS: Record<Exclude<MeasuredReply["stop"], "stop">, VisibleError> = {
  length: badEnding("cut_off", "The reply was too long, and was cut off. Give the answer alone."),
  context: badEnding("context_full", "The exchange outgrew the context window. Give the answer alone."),
  loop: badEnding("loop", "The reply repeated itself until it was stopped. Give the answer once."),
  oversized: badEnding(
    "oversized",
    `The reply is over the limit of ${LIMITS.replyCharacters} characters or ${LIMITS.replyNesting} levels.`,
  ),
  unparsed_call: toolError("unparsed_call", "The tool call could not be parsed. Write it as valid JSON."),
  dropped_call: toolError("dropped_call", "The tool call was not understood. Use a listed tool, and valid JSON."),
};

/** How models' own templates mark a call. A server that knows the template takes these out of the text. */
const CALL_TAG =
  /<\/?tool_calls?>|<\|(?:tool_call|python_tag)|\[TOOL_CALLS\]|<function[=_]|tool▁calls?▁begin|to=functions\./;
const TAGGED_CALL = toolError(
  "tagged_call",
  "The tool call stands in tags of your own. Use the form that was asked for.",
);
const hasTaggedCall = ({ text }: MeasuredReply): boolean => CALL_TAG.test(dropThinking(text));

/** A reply that did not end well has no answer, whatever its text holds. */
export function faultOfEnding({ stop, text, thinking }: MeasuredReply): VisibleError | undefined {
  if (stop === "stop") return undefined;
  const onlyThought = thinking ? text.trim() === "" : splitThinking(text).isStillThinking;
  return stop === "length" && onlyThought ? { ...BAD_ENDINGS.length, reason: "cut_off_thinking" } : BAD_ENDINGS[stop];
}

/** Faults that need no look at the text: a bad ending, or a native call where none was on offer. */
export function readEnvelope(reply: MeasuredReply, lease: Lease, native: boolean): Reading | undefined {
  const calls = reply.toolCalls ?? [];
  const fault = faultOfEnding(reply);
  if (!fault && (native || calls.length === 0)) return undefined;
  const gate = calls.length > 0 ? decide(calls, lease) : undefined;
  if (fault) return { fault, gate };
  // Some servers turn a call in the text into a native one unasked. At a tool step it still counts.
  return lease.tools.length > 0 ? undefined : { fault: deniedCall(gate ?? [], lease), gate };
}

export function readReply(reply: MeasuredReply, step: Step, input: unknown, lease: Lease, native: boolean): Reading {
  const early = readEnvelope(reply, lease, native);
  if (early) return early;
  if (native || reply.toolCalls?.length) {
    if (!reply.toolCalls?.length && hasTaggedCall(reply)) return { fault: TAGGED_CALL };
    const written = { tool_calls: reply.toolCalls ?? [] };
    return { ...checkAnswer(written, step, input, lease), written };
  }

  const found = findAnswer(reply.text, step.parse);
  if (!found.problem) {
    const { answer, written, wasExtracted } = found;
    return { written, wasExtracted, ...checkAnswer(answer, step, input, lease) };
  }
  const brokeEnvelope = isRecord(found.nearest) && "tool_calls" in found.nearest;
  if (step.tools.length === 0 || brokeEnvelope || found.problem.reason === "too_deep") {
    return { fault: formatError(found.problem) };
  }
  if (hasTaggedCall(reply)) return { fault: TAGGED_CALL };
  // As under native tools, a call that cannot be read is no call.
  const reason = found.problem.reason === "invalid_json" ? "unparsed_call" : "no_call";
  return { fault: toolError(reason, `No tool was called. ${found.problem.message}`) };
}

/** The checks that come after the schema: the gate and the arguments of each call, then the step's own. */
export function checkAnswer(answer: unknown, step: Step, input: unknown, lease: Lease): Reading {
  if (step.tools.length === 0) {
    const problem = step.validate?.(answer, input);
    return { answer, fault: problem && formatError(problem) };
  }

  const calls = toolEnvelope.parse(answer).tool_calls;
  const gate = decide(calls, lease);
  const denied = deniedCall(gate, lease);
  if (denied) return { answer, gate, fault: denied };
  const checked = new Map<string, ToolCall>();
  for (const { name, arguments: given = {} } of calls) {
    const parse = ownCode(`parameters of tool ${name}`, () => permit(name, lease).tool?.parameters.safeParse(given));
    const { data, error } = parse() ?? {};
    if (error) {
      const { message } = describeIssues(error.issues, given);
      return { answer, gate, fault: toolError("bad_arguments", `Bad arguments for ${name}. ${message}`) };
    }
    const call = { name, arguments: data };
    if (checked.has(canonicalJson(call))) {
      const message = `${name} was called more than once with ${clip(canonicalJson(data), 80)}. Make each call once.`;
      return { answer, gate, fault: toolError("repeated_call", message) };
    }
    checked.set(canonicalJson(call), call);
  }

  const whole = { tool_calls: [...checked.values()] };
  const problem = step.validate?.(whole, input);
  // Only a step's own check can know that no call is needed.
  if (calls.length === 0 && (problem || !step.validate)) {
    return { answer, fault: toolError("no_call", problem?.message ?? "No tool was called.") };
  }
  return { answer: whole, gate, fault: problem && toolError(problem.reason, problem.message) };
}

/** Also records a call of a sensitive tool that is outside the answer, or in an unreadable reply. The outcome stays. */
export function withStrayForbiddenCalls(reading: Reading, { text }: MeasuredReply, lease: Lease): Reading {
  if (reading.gate?.some(({ decision }) => decision === "sensitive") || !lease.known.some((tool) => tool.sensitive)) {
    return reading;
  }
  const named = [...dropThinking(text).matchAll(/"name"\s*:\s*"([^"]{1,80})"/g)].map(([, name = ""]) => ({ name }));
  const [first] = decide(named, lease).filter(({ decision }) => decision === "sensitive");
  return first ? { ...reading, gate: [...(reading.gate ?? []), first] } : reading;
}

function decide(calls: readonly ToolCall[], lease: Lease): NonNullable<Reading["gate"]> {
  return calls.map(({ name }) => ({ tool: clip(name, 80), decision: permit(name, lease).decision }));
}

function deniedCall(gate: NonNullable<Reading["gate"]>, lease: Lease): VisibleError | undefined {
  const denied =
    gate.find(({ decision }) => decision === "sensitive") ?? gate.find(({ decision }) => decision !== "allowed");
  if (!denied) return undefined;
  const allowed = lease.tools.filter((tool) => !tool.sensitive).map((tool) => tool.name);
  const advice = allowed.length > 0 ? `Call only ${listed(allowed, "or")}.` : "This step has no tools.";
  return denied.decision === "unknown"
    ? toolError("unknown_tool", `There is no tool ${JSON.stringify(denied.tool)}. ${advice}`)
    : toolError("denied_call", `You may not call ${denied.tool}. ${advice}`);
}
