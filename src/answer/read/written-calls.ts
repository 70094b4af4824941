// Finds the tool calls that a model wrote into its text, in the forms that common chat templates teach.

import { exactJson, parseExactly } from "../../base/exact-json.js";
import { isRecord, leavesOf, nestsDeeperThan } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { callFromJson } from "../../models/messages.js";
import type { Message, NativeCall, Prompt } from "../../models/model.js";
import type { Span } from "./scan-json.js";
import { jsonScanner } from "./scan-json.js";
import { dropThinking } from "./thinking.js";

/** The marks that open a call, or a list of calls. */
const OPENING = /(?:<tool_calls?>|<\|(?:tool_call|python_tag)\|>|\[TOOL_CALLS\]|```[\w-]*)\s*$/;
/** All that may stand after the last call, and with the marks above, between two calls. */
const CLOSING = /(?:<\/(?:tool_calls?|function)>|<\|(?:eom_id|eot_id|end_of_text|\/tool_call)\|>|```|[,;])\s*$/;
/** A name that stands before the JSON of its arguments, as Llama's and Mistral's templates have it. */
const NAME_BEFORE = /(?:<function=([\w.-]+)>|\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?)\s*$/;
const XML_CALL = /^<function=([\w.-]+)>\s*((?:<parameter=[\w.-]+>.*?<\/parameter>\s*)*)$/s;
const XML_PARAMETER = /<parameter=([\w.-]+)>\n?(.*?)\n?<\/parameter>/gs;
/** Marks are short, so each search for one looks only this far back. That keeps the whole reading linear. */
const NEARBY = 120;
const MOST_CALLS = 32;

interface WrittenCalls {
  calls: NativeCall[];
  /** The text before them. */
  prose: string;
}

/** The text without the marks at its end, and whether one of them opened a call. */
function withoutMarks(text: string): { rest: string; isMarked: boolean } {
  let [rest, isMarked] = [text.trimEnd(), false];
  for (let marks = 0; marks < 8; marks++) {
    const tail = rest.slice(-NEARBY);
    const [opening, closing] = [OPENING.exec(tail)?.[0], CLOSING.exec(tail)?.[0]];
    if (!opening && !closing) break;
    isMarked ||= opening !== undefined && !opening.startsWith("`");
    rest = rest.slice(0, -(opening ?? closing ?? "").length).trimEnd();
  }
  return { rest, isMarked };
}

/** The calls that a JSON value spells out. Undefined if any part of it is something else. */
function callsIn(value: unknown): NativeCall[] | undefined {
  if (Array.isArray(value)) {
    const calls = value.map(callsIn);
    return calls.length > 0 && calls.every(Boolean) ? calls.flatMap((one) => one ?? []) : undefined;
  }
  if (!isRecord(value)) return undefined;
  if (typeof (value.tool_calls ?? value.function) === "object") return callsIn(value.tool_calls ?? value.function);
  const { name, tool, function: called, type: _type, id: _id, arguments: first, parameters, args, ...others } = value;
  const [named, given = {}] = [name ?? tool ?? called, first ?? parameters ?? args];
  if (typeof named !== "string" || Object.keys(others).length > 0) return undefined;
  return [callFromJson(named, typeof given === "string" ? given : exactJson(given))];
}

/** The call or the list of calls at the very end of a text. */
function lastCalls(text: string, spans: readonly Span[]): WrittenCalls | undefined {
  const xmlStart = text.lastIndexOf("<function=");
  const isXml = xmlStart >= 0 && text.endsWith(">") && text.split("<parameter=").length <= 4 * MOST_CALLS;
  const [, xmlName, parameters = ""] = (isXml && XML_CALL.exec(text.slice(xmlStart))) || [];
  if (xmlName) {
    const entries = [...parameters.matchAll(XML_PARAMETER)].map(([, key, value]) => [key, value]);
    return { calls: [{ name: xmlName, arguments: Object.fromEntries(entries) }], prose: text.slice(0, xmlStart) };
  }
  const span = spans.find(({ end }) => end === text.length);
  if (!span) return undefined;
  const [before, json] = [text.slice(0, span.start), text.slice(span.start)];
  const [mark = "", llama, mistral] = NAME_BEFORE.exec(before.slice(-NEARBY)) ?? [];
  const name = llama ?? mistral;
  if (name) return { calls: [callFromJson(name, json)], prose: before.slice(0, -mark.length) };
  const value = parseExactly(json);
  const calls = nestsDeeperThan(value, LIMITS.replyNesting) ? undefined : callsIn(value);
  return calls && { calls, prose: before };
}

function validSpans(text: string): Span[] {
  const spanAt = jsonScanner(text);
  const spans: Span[] = [];
  for (const { index } of text.matchAll(/[{[]/g)) {
    if (index >= (spans.at(-1)?.end ?? 0) && spanAt(index).valid) spans.push(spanAt(index));
  }
  return spans;
}

/** The calls that end a text, whoever wrote them first. Without a template's mark, only an offered tool makes a call. */
export function callsEnding(text: string, { tools = [] }: Pick<Prompt, "tools">): WrittenCalls | undefined {
  const said = dropThinking(text);
  if (!/[}\]>`]$/.test(said.trimEnd().slice(-1))) return undefined;
  const spans = validSpans(said);
  const calls: NativeCall[] = [];
  let prose = withoutMarks(said).rest;
  for (let last = lastCalls(prose, spans); last && calls.length < MOST_CALLS; last = lastCalls(prose, spans)) {
    const { rest, isMarked } = withoutMarks(last.prose);
    if (!isMarked && !last.calls.every(({ name }) => tools.some((tool) => tool.name === name))) break;
    calls.unshift(...last.calls);
    prose = rest;
  }
  return calls.length > 0 ? { calls, prose } : undefined;
}

/** Letters and digits alone, so that no quoting, escaping or spacing hides a copy. */
function bare(text: string): string {
  const unescaped = text.replace(/\\+u([\da-f]{4})/gi, (_all, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return unescaped.replace(/\\+[nrt]|&#?\w+;|[^\p{L}\p{N}]/gu, "").toLowerCase();
}

/** Whether a user or a tool has spelled this call out, in whatever form: its name as a call has it, and all its values. */
function isQuoted({ name, arguments: given }: NativeCall, messages: readonly Message[]): boolean {
  const names = ["name", "function", "tool", "toolcalls"].map((mark) => mark + bare(name));
  const values = leavesOf(given).map(({ value }) => bare(String(value)).slice(0, 15));
  return messages.some(({ role, content }) => {
    const text = role === "user" ? bare(content) : "";
    return names.some((spelled) => text.includes(spelled)) && values.every((value) => text.includes(value));
  });
}

/**
 * The calls that a reply wrote as text and means to make. A document must not be able to plant one, so they count only
 * if they end the reply, and stand in no message of a user or a tool.
 */
export function writtenCalls(text: string, prompt: Prompt): WrittenCalls | undefined {
  const found = prompt.tools && prompt.toolChoice !== "none" ? callsEnding(text, prompt) : undefined;
  return found?.calls.some((call) => isQuoted(call, prompt.messages)) ? undefined : found;
}
