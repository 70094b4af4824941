import { hash } from "node:crypto";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** What a value holds, where JSON.stringify would give `{}` or throw: a Set's entries, a Map's, a BigInt's digits. */
export function contentOf(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value instanceof Set) return [...value];
  if (value instanceof Map) {
    return Object.fromEntries([...value].map(([key, part]) => [typeof key === "string" ? key : jsonText(key), part]));
  }
  return "toJSON" in value && typeof value.toJSON === "function" ? value.toJSON() : value;
}

/** JSON.stringify for a value that a chain's own code made. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, (_key, part) => contentOf(part));
}

/** The value as a log will hold it. */
export function asJson(value: unknown): unknown {
  const text: string | undefined = jsonText(value);
  return text && JSON.parse(text);
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, part) => {
    const content = contentOf(part);
    return isRecord(content)
      ? Object.fromEntries(Object.entries(content).sort(([a], [b]) => (a < b ? -1 : 1)))
      : content;
  });
}

export function sameJson(a: unknown, b: unknown): boolean {
  return a === b || jsonText(a) === jsonText(b) || canonicalJson(a) === canonicalJson(b);
}

/** Each value inside a JSON value that holds no other, with the keys that lead to it. */
export function leavesOf(value: unknown, path: (string | number)[] = []): { path: typeof path; value: unknown }[] {
  if (Array.isArray(value)) return value.flatMap((part, index) => leavesOf(part, [...path, index]));
  return isRecord(value)
    ? Object.entries(value).flatMap(([key, part]) => leavesOf(part, [...path, key]))
    : [{ path, value }];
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

export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return limit === 0 || Object.values(value).some((part) => nestsDeeperThan(part, limit - 1));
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
  // Most need nothing done, which this tells several times faster than the search below.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
