import { jsonScanner, type Span } from "./scan-json.js";

/** Bounds each look around a bracket, which keeps the whole search linear. */
const NEARBY = 200;
const KEY = String.raw`"[^"\n]*"\s*:`;

/** JSON, or a near miss such as `{name: 1}`. A brace in prose, as in "the set {x, y}", does not look like this. */
const MEANT_AS_JSON = /^(?:\{\s*(?:["'“{[]|\/[/*]|\.\.\.|[\w$-]+\s*[:=])|\[\s*(?:["'{[]|\/[/*]|[\w.-]+\s*,\s*[{["]))/;
/** What is left of an object or list that has lost a bracket: `"key": {…}`, or `{…}, {…}`. */
const AFTER_A_KEY = new RegExp(String.raw`(?:^|[\n,}\]"])\s*${KEY}\s*$`);
const GOES_ON = new RegExp(String.raw`^\s*,\s*(?:[{[]|${KEY})`);
const JOINED = /[}\]]\s*,\s*$/;

/** A string, a bracket, or what ends JSON that was never closed: a code fence, or a line that starts as a sentence. */
const LANDMARK = /"(?:[^"\\\n]|\\.){0,10000}"|[{}[\]]|```|\n(?=\p{L}+[,.!']? ?\p{L}* \p{L})/gu;

/**
 * The objects and lists that stand on their own in a text, in order, with those that are broken. Nothing inside a
 * list or inside broken JSON is among them, however valid it is by itself: it is a part, and not an answer.
 */
export function topLevelJson(text: string): Span[] {
  const spanAt = jsonScanner(text);
  const spans: Span[] = [];
  const brackets = /[{[]/g;
  for (let found = brackets.exec(text); found; found = brackets.exec(text)) {
    const span = spanAt(found.index);
    const { start, end } = span;
    const isMeant = MEANT_AS_JSON.test(text.slice(start, start + NEARBY));
    // Prose has square brackets too, as in [1] or [see below].
    if (text[start] === "{" || isMeant)
      spans.push(span.valid && isFragment(text, span) ? { ...span, valid: false } : span);
    if (span.valid) brackets.lastIndex = end;
    else if (isMeant) brackets.lastIndex = endOfBroken(text, start);
  }
  return spans;
}

function isFragment(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - NEARBY), start);
  return AFTER_A_KEY.test(before) || JOINED.test(before) || GOES_ON.test(text.slice(end, end + NEARBY));
}

function endOfBroken(text: string, start: number): number {
  let depth = 0;
  LANDMARK.lastIndex = start;
  for (let found = LANDMARK.exec(text); found; found = LANDMARK.exec(text)) {
    const [mark] = found;
    if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
    else if (!mark.startsWith('"')) depth = 0;
    if (depth === 0) return LANDMARK.lastIndex;
  }
  return text.length;
}
