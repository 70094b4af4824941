// Lists and dicts as Python prints them, which is how pandas saves them in a cell.
import { parseWithAllDigits } from "./json.js";

const STRING = String.raw`'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"`;
const NUMBER = String.raw`-?\d+(?:\.\d*)?(?:e[-+]?\d+)?`;
/** NumPy wraps its values, as in np.float64(1.5) and array([1, 2], dtype=object). */
const WRAPPER = String.raw`(?:np\.\w+|array|Decimal)\(`;
const TOKEN = new RegExp(String.raw`\s*(${STRING}|${NUMBER}|${WRAPPER}|, dtype=[^)]+|[\w.]+|\S)`, "gy");

const WORDS = new Map<string, unknown>([
  ["True", true],
  ["False", false],
  ["np.True_", true],
  ["np.False_", false],
  ["None", null],
  ["nan", null],
]);
const CLOSERS = new Map([
  ["[", "]"],
  ["(", ")"],
  ["{", "}"],
]);
const ESCAPES = new Map([
  ["n", "\n"],
  ["r", "\r"],
  ["t", "\t"],
]);

function unquoted(token: string): string {
  return token
    .slice(1, -1)
    .replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8}|.)/g, (_escape, code: string) =>
      code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES.get(code) ?? code),
    );
}

/**
 * Consumes one value from `tokens`, which are in reverse order so that `pop` gives the next. It throws on a syntax
 * error.
 */
function takeValue(tokens: string[]): unknown {
  const token = tokens.pop() ?? "";
  if (WORDS.has(token)) return WORDS.get(token);
  if (/^['"]./.test(token)) return unquoted(token);
  if (/^-?\d/.test(token)) return parseWithAllDigits(token.replace(/\.(?!\d)/, ""));
  if (/.\($/.test(token)) return takeEntries(tokens, ")")[0]?.at(-1);
  const closer = CLOSERS.get(token);
  if (!closer) throw new SyntaxError(`${token} starts no value`);
  const entries = takeEntries(tokens, closer);
  const isDict = token === "{" && entries.every((entry) => entry.length === 2);
  if (isDict) return Object.fromEntries(entries);
  if (entries.some((entry) => entry.length === 2)) throw new SyntaxError("A list has no keys");
  return entries.map(([value]) => value);
}

/** Each value up to the closing bracket, with its key before it if it has one. NumPy prints no commas between them. */
function takeEntries(tokens: string[], closer: string): unknown[][] {
  const entries: unknown[][] = [];
  const skip = (token: string): boolean => tokens.at(-1) === token && tokens.pop() === token;
  while (!skip(closer)) {
    const first = takeValue(tokens);
    entries.push(skip(":") ? [first, takeValue(tokens)] : [first]);
    skip(",");
  }
  return entries;
}

/** A list, tuple or set as a list, and a dict as an object. Undefined if the text is none of them. */
export function readPythonLiteral(text: string): unknown {
  // Round brackets count as a tuple only with a comma as Python writes it, since (5) and (1,250) are negative amounts.
  if (!/^[[{]|^\(.*,[ )]/s.test(text)) return undefined;
  const tokens = [...text.matchAll(TOKEN)].map(([, token = ""]) => token).filter((token) => !token.startsWith(", d"));
  try {
    const value = takeValue(tokens.reverse());
    return tokens.length === 0 ? value : undefined;
  } catch {
    return undefined;
  }
}
