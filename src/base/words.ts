/** At most `limit` characters, ending in an ellipsis if some were cut. Never splits a surrogate pair. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Clips two texts so that their first difference stays visible. */
export function clipApart(a: string, b: string, limit: number): [string, string] {
  const [first, second] = [[...a], [...b]];
  let shared = 0;
  while (shared < first.length && first[shared] === second[shared]) shared++;
  const from = Math.max(a.length, b.length) > limit && shared > limit / 2 ? shared - Math.floor(limit / 4) : 0;
  const rest = (letters: string[]): string => clip(`${from > 0 ? "…" : ""}${letters.slice(from).join("")}`, limit);
  return [rest(first), rest(second)];
}

/** "1 document", "2,000 documents". */
export function plural(n: number, one: string, many = `${one}s`): string {
  return `${n.toLocaleString("en-US")} ${n === 1 ? one : many}`;
}

export const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

/** "a, b and c". */
export function listed(words: readonly string[], conjunction: "and" | "or" = "and"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

/** A UTF-16 code unit as JSON escapes it, such as \u001b. */
export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out control and text-direction characters, so that they cannot drive a terminal or break a file. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/(?![\n\t])[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]/gu, unicodeEscape);
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

/** A command as it can be pasted into a shell. */
export function shellWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
