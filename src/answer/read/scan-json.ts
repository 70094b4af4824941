import { present } from "../../base/lists.js";

/** A stretch of a reply that starts as JSON. If it is not valid, `end` is where it broke. */
export interface Span {
  start: number;
  end: number;
  valid: boolean;
}

/**
 * Gives the span of the object or list that starts at any bracket of a text.
 *
 * Asking for every bracket is linear in the text's length. A scan records the fate of all that it opens, so no
 * bracket is scanned from twice. One inside a failed scan's string does get a scan of its own, but two scans that
 * disagree on what is a string never come to agree, so no character is read by more than two.
 */
export function jsonScanner(text: string): (start: number) => Span {
  const known = new Map<number, Span>();
  return (start) => {
    if (!known.has(start)) scanFrom(text, start, known);
    return present(known.get(start), "span");
  };
}

type Wanted = "value" | "value or ]" | "key" | "key or }" | ":" | ", or close";

const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/** A pushdown check of JSON's grammar, with its own stack, so that no nesting can overflow the real one. */
function scanFrom(text: string, start: number, known: Map<number, Span>): void {
  const open: number[] = [];
  let wanted: Wanted = "value";
  let at = start;
  while (at < text.length) {
    const character = text.charAt(at);
    const opened = open.at(-1) ?? start;
    const inObject = text[opened] === "{";
    let next = at + 1;
    if (" \n\r\t".includes(character)) {
      // White space may stand anywhere between tokens.
    } else if (character === (inObject ? "}" : "]") && wanted.includes(" or ")) {
      open.pop();
      known.set(opened, { start: opened, end: next, valid: true });
      if (open.length === 0) return;
      wanted = ", or close";
    } else if (wanted === ", or close") {
      if (character !== ",") break;
      wanted = inObject ? "key" : "value";
    } else if (wanted === ":") {
      if (character !== ":") break;
      wanted = "value";
    } else if (wanted === "key" || wanted === "key or }") {
      next = endOfString(text, at);
      wanted = ":";
    } else if (character === "{" || character === "[") {
      open.push(at);
      wanted = character === "{" ? "key or }" : "value or ]";
    } else {
      next = character === '"' ? endOfString(text, at) : endOf(SCALAR, text, at);
      wanted = ", or close";
    }
    if (next === -1) break;
    at = next;
  }
  for (const opened of open) known.set(opened, { start: opened, end: at, valid: false });
}

function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

function endOfString(text: string, start: number): number {
  if (text[start] !== '"') return -1;
  for (let at = start + 1; at !== -1 && at < text.length; ) {
    const character = text.charAt(at);
    if (character === '"') return at + 1;
    if (character < " ") return -1;
    at = character === "\\" ? endOf(ESCAPE, text, at) : at + 1;
  }
  return -1;
}
