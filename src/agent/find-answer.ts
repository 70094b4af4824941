import type { z } from "zod";
import { nestsDeeperThan } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { clip } from "../base/words.js";
import type { Problem } from "../chain/agent-step.js";
import { describeIssues } from "./describe-issues.js";
import { type Span, scanObjects } from "./scan-objects.js";

export type Found<Answer> =
  /** `dugOut`: the reply held more than the bare answer. */
  | { answer: Answer; dugOut: boolean; problem?: undefined }
  /** `nearest`: the object that came closest to being the answer, if there was one. */
  | { problem: Problem; nearest?: unknown };

/** The one rule for reading a reply: without its thinking, the last top-level JSON object that fits the schema. */
export function findAnswer<Answer>(
  reply: string,
  parse: (value: unknown) => z.ZodSafeParseResult<Answer>,
): Found<Answer> {
  const text = dropThinking(reply);
  const spans = scanObjects(text);
  const attempt = ({ start, end }: Span): Found<Answer> => {
    const value: unknown = JSON.parse(text.slice(start, end));
    if (nestsDeeperThan(value, LIMITS.replyNesting)) {
      return {
        problem: { reason: "too_deep", message: `The JSON nests more than ${LIMITS.replyNesting} levels deep.` },
      };
    }
    const parsed = parse(value);
    if (parsed.success) return { answer: parsed.data, dugOut: end - start !== text.trim().length };
    return { problem: describeIssues(parsed.error.issues, value), nearest: value };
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

/** Drops `<think>…</think>`, all before a lone `</think>`, and all after an unclosed `<think>`. */
export function dropThinking(reply: string): string {
  let kept = "";
  let thinking = false;
  for (const part of reply.split(/(<\/?think>)/)) {
    if (part === "</think>" && !thinking) kept = "";
    if (part === "<think>" || part === "</think>") thinking = part === "<think>";
    else if (!thinking) kept += part;
  }
  return kept;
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
