import type { z } from "zod";
import { nestsDeeperThan, parseWithAllDigits } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { clip } from "../../base/words.js";
import type { Problem } from "../../step/step.js";
import { describeIssues } from "./describe-issues.js";
import type { Span } from "./scan-json.js";
import { dropThinking } from "./thinking.js";
import { topLevelJson } from "./top-level.js";

export type Found<Answer> =
  /** `wasExtracted`: the reply held more than the bare answer. `written`: its JSON, before the schema had it. */
  | { answer: Answer; written: unknown; wasExtracted: boolean; problem?: undefined }
  /** `nearest`: the object that came closest to being the answer, if there was one. */
  | { problem: Problem; nearest?: unknown };

export const TOO_DEEP = { reason: "too_deep", message: `The JSON nests more than ${LIMITS.replyNesting} levels deep.` };
const NOT_AN_OBJECT = { reason: "not_an_object", message: "The reply is a list, but must be one JSON object." };

/** The one rule for reading a reply: without its thinking, the last top-level JSON object that fits the schema. */
export function findAnswer<Answer>(
  reply: string,
  parse: (value: unknown) => z.ZodSafeParseResult<Answer>,
): Found<Answer> {
  const text = dropThinking(reply);
  const spans = topLevelJson(text);
  const attempt = ({ start, end }: Span): Found<Answer> => {
    const source = text.slice(start, end);
    const value: unknown = JSON.parse(source);
    if (Array.isArray(value)) return { problem: NOT_AN_OBJECT };
    if (nestsDeeperThan(value, LIMITS.replyNesting)) return { problem: TOO_DEEP };
    const parsed = parse(value);
    if (!parsed.success) return { problem: describeIssues(parsed.error.issues, value), nearest: value };
    // A schema that also takes a long integer as text, by coercion, gets every digit.
    const exact = /\d{16}/.test(source) ? parse(parseWithAllDigits(source)).data : undefined;
    return { answer: exact ?? parsed.data, written: value, wasExtracted: end - start !== text.trim().length };
  };

  const tried = new Set<string>();
  for (const span of spans.toReversed()) {
    // A looping model repeats one object, and a failed parse is slow.
    const source = span.valid ? text.slice(span.start, span.end) : undefined;
    if (source === undefined || tried.has(source)) continue;
    tried.add(source);
    const found = attempt(span);
    if (!found.problem) return found;
  }

  // The longest is what the model meant as its answer, so its fault is the one worth naming.
  const longest = spans.reduce<Span | undefined>(
    (best, span) => (!best || span.end - span.start >= best.end - best.start ? span : best),
    undefined,
  );
  if (longest?.valid) return attempt(longest);
  return { problem: longest ? brokenJson(text, longest) : noJson(reply, text) };
}

function brokenJson(text: string, { end }: Span): Problem {
  const rest = text.slice(end).trim();
  const message = /^`*$/.test(rest)
    ? "The JSON ends too early. Close every bracket and brace."
    : `The JSON is not valid from ${JSON.stringify(clip(rest, 30))} on. Use double quotes and plain numbers, with no sums or comments.`;
  return { reason: "invalid_json", message };
}

function noJson(reply: string, text: string): Problem {
  if (text.trim() !== "") return { reason: "no_json", message: "The reply holds no JSON object." };
  return reply.trim() === ""
    ? { reason: "empty", message: "The reply is empty." }
    : { reason: "only_thinking", message: "The reply holds thinking, but no answer after it." };
}
