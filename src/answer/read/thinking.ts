import { jsonScanner } from "./scan-json.js";

/** How models mark their thinking, where the server leaves it in the reply: what opens it, and what closes it. */
const MARKS: readonly (readonly [opens: string, closes: string])[] = [
  ...["think", "thinking", "thought", "reasoning", "seed:think"].map((tag) => [`<${tag}>`, `</${tag}>`] as const),
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis", "<|channel|>final"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
];
const ALL_MARKS = MARKS.flat();
const MARK_OR_BRACE = new RegExp(`${ALL_MARKS.map((mark) => mark.replace(/[|[\]]/g, "\\$&")).join("|")}|\\{`, "g");

export interface SplitReply {
  /** The reply without its thinking. */
  said: string;
  hasThought: boolean;
  /** The reply ends before its thinking does. */
  isStillThinking: boolean;
}

/**
 * Removes the text between a pair of marks, before a lone closing mark (the template opened it), and after a mark that is
 * never closed. A mark inside a string of a valid JSON object is ordinary text.
 */
export function splitThinking(reply: string): SplitReply {
  if (!ALL_MARKS.some((mark) => reply.includes(mark)))
    return { said: reply, hasThought: false, isStillThinking: false };

  const result = { said: "", hasThought: false, isStillThinking: false };
  const spanAt = jsonScanner(reply);
  const marks = new RegExp(MARK_OR_BRACE);
  let awaited: string | undefined;
  let from = 0;
  for (let found = marks.exec(reply); found; found = marks.exec(reply)) {
    const [mark] = found;
    if (mark === "{") {
      const { valid, end } = spanAt(found.index);
      if (valid) marks.lastIndex = end;
    } else if (awaited === undefined || awaited === mark) {
      const closes = MARKS.find(([opens]) => opens === mark)?.[1];
      if (awaited === undefined) result.said = closes ? result.said + reply.slice(from, found.index) : "";
      awaited = closes;
      from = marks.lastIndex;
      result.hasThought = true;
    }
  }
  return awaited ? { ...result, isStillThinking: true } : { ...result, said: result.said + reply.slice(from) };
}

export const dropThinking = (reply: string): string => splitThinking(reply).said;
