import { hash } from "node:crypto";
import { unicodeEscape } from "./words.js";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A form of the value that JSON can hold. JSON.stringify gives `{}` for a Set or a Map, and throws on a BigInt. */
export function contentOf(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value instanceof Set) return [...value];
  if (value instanceof Map) {
    return Object.fromEntries([...value].map(([key, part]) => [typeof key === "string" ? key : jsonText(key), part]));
  }
  return "toJSON" in value && typeof value.toJSON === "function" ? value.toJSON() : value;
}

/**
 * JSON.stringify with `contentOf` applied to each part. A Set is turned into a list while its parent is visited,
 * because JSON.stringify calls toJSON before the replacer, and vega-lite adds a toJSON to every Set.
 */
function contentJson(value: unknown): string {
  const opened = (part: unknown): unknown => (part instanceof Set ? [...part] : part);
  return JSON.stringify(opened(value), (_key, part) => {
    const content = contentOf(part);
    if (Array.isArray(content)) return content.some((entry) => entry instanceof Set) ? content.map(opened) : content;
    if (!isRecord(content) || !Object.values(content).some((entry) => entry instanceof Set)) return content;
    return Object.fromEntries(Object.entries(content).map(([key, entry]) => [key, opened(entry)]));
  });
}

/** The fast path gives up at this depth, because a deeper value may be circular. */
const FAST_PATH_DEPTH = 12;

/**
 * Whether both values are plain JSON already and are equal, even in the order of their keys. This is the fast path of
 * the functions below, which call it with one value twice to ask whether that is plain JSON.
 */
export function areJsonTwins(a: unknown, b: unknown, depth = FAST_PATH_DEPTH): boolean {
  if (typeof a === "number") return Object.is(a, b) && Number.isFinite(a) && !Object.is(a, -0);
  if (typeof a === "string" || typeof a === "boolean" || a === null) return a === b;
  if (depth === 0) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!areJsonTwins(a[at], b[at], depth - 1)) return false;
    return true;
  }
  if (!isPlainRecord(a) || !isPlainRecord(b)) return false;
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return (
    keys.length === others.length &&
    keys.every((key, at) => key === others[at] && areJsonTwins(a[key], b[key], depth - 1))
  );
}

export const isPlainRecord = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;

/** JSON.stringify for a value from the user's code, which may hold a Set, a Map or a BigInt. */
export function jsonText(value: unknown): string {
  return areJsonTwins(value, value) ? JSON.stringify(value) : contentJson(value);
}

/** The value as a log will hold it. */
export function asJson(value: unknown): unknown {
  const text: string | undefined = jsonText(value);
  return text && JSON.parse(text);
}

/** As `asJson`, but plain JSON is not copied. Use it only for a value that the user's code can no longer change. */
export const asOwnJson = (value: unknown): unknown => (areJsonTwins(value, value) ? value : asJson(value));

function withSortedKeys(value: unknown): unknown {
  // What a toJSON returns may be a Set or a Map in turn.
  const content = contentOf(contentOf(value));
  if (Array.isArray(content)) return content.map(withSortedKeys);
  if (!isRecord(content)) return content;
  const keys = Object.keys(content).sort();
  // This runs on every request, so it builds no list of entries. Only a bare object takes "__proto__" as a key.
  const sorted: Record<string, unknown> = keys.includes("__proto__") ? Object.create(null) : {};
  for (const key of keys) sorted[key] = withSortedKeys(content[key]);
  return sorted;
}

/** JSON with sorted keys, so that equal values give equal text. */
export const canonicalJson = (value: unknown): string => JSON.stringify(withSortedKeys(value ?? null));

export function sameJson(a: unknown, b: unknown): boolean {
  return a === b || areJsonTwins(a, b) || jsonText(a) === jsonText(b) || canonicalJson(a) === canonicalJson(b);
}

interface Leaf {
  path: (string | number)[];
  value: unknown;
}

/** Each scalar inside a JSON value, with the keys that lead to it. */
export function leavesOf(root: unknown): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (value: unknown, path: Leaf["path"]): void => {
    if (Array.isArray(value)) for (const [index, part] of value.entries()) visit(part, [...path, index]);
    else if (isRecord(value)) for (const key of Object.keys(value)) visit(value[key], [...path, key]);
    else leaves.push({ path, value });
  };
  visit(root, []);
  return leaves;
}

export function sha256(text: string): string {
  return hash("sha256", text);
}

/** A short hash of a value, whatever the order of its keys. */
export function fingerprint(value: unknown, length = 16): string {
  return sha256(canonicalJson(value)).slice(0, length);
}

/** The parsed text, or undefined if it is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

/** The JSON with each integer beyond 2^53 as a string of its digits, after `prefix`. */
export function withLongIntegersQuoted(source: string, prefix = ""): string {
  const isLost = (token: string): boolean => !token.startsWith('"') && !Number.isSafeInteger(Number(token));
  return source.replace(STRING_OR_LONG_INTEGER, (token) => (isLost(token) ? `"${prefix}${token}"` : token));
}

/** As JSON.parse, but an integer beyond 2^53 becomes a string of its digits instead of being rounded. */
export const parseWithAllDigits = (source: string): unknown => JSON.parse(withLongIntegersQuoted(source));

export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (limit === 0) return true;
  // This runs on every record of a log, so it builds no list of the values.
  if (Array.isArray(value)) return value.some((part) => nestsDeeperThan(part, limit - 1));
  for (const key in value) if (nestsDeeperThan((value as Record<string, unknown>)[key], limit - 1)) return true;
  return false;
}

/** `items[2].amount`, from the keys that lead to it. */
export function pathText(path: readonly PropertyKey[]): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").replace(/^\./, "");
}

export function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((value, key) => (value instanceof Object ? Reflect.get(value, key) : undefined), root);
}

export const textHash = (text: string): string => fingerprint(text.trim(), 12);

/** Pure ASCII survives any code page, and cannot drive a terminal that shows it. */
export function asciiJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, null, indent);
  // Most JSON is ASCII already, and this test is several times faster than the replacement below.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(/[\u007f-\uffff]/g, unicodeEscape);
}
