import type { TopLevelSpec } from "vega-lite";

/** A page is data, and every string in it is plain text. Escaping is the renderer's job alone, so it cannot be forgotten. */
export type Inline = string | { strong: string } | { code: string };
export type Text = Inline | readonly Inline[];

export interface Chart {
  kind: "chart";
  /** Part of its file names. */
  name: string;
  alt: string;
  subtitle: string;
  spec: TopLevelSpec;
}

export interface Table {
  kind: "table";
  /** A title that starts with ">" is of a column of figures, set to the right. */
  columns: readonly string[];
  rows: readonly (readonly Text[])[];
}

export type Block =
  | { kind: "heading"; level: 1 | 2 | 3; text: Text }
  | { kind: "paragraph" | "warning"; text: Text }
  | { kind: "list"; items: readonly Text[] }
  | { kind: "verbatim"; text: string }
  | Table
  | Chart;

export type Page = Block[];

export const strong = (text: string): Inline => ({ strong: text });
export const code = (text: string): Inline => ({ code: text });

export function inlines(text: Text): readonly Inline[] {
  return typeof text === "string" || "strong" in text || "code" in text ? [text] : text;
}

export function plain(text: Text): string {
  return inlines(text)
    .map((part) => (typeof part === "string" ? part : "code" in part ? part.code : part.strong))
    .join("");
}

/** A sentence with parts in it: t`The weakest step is ${code(name)}.` */
export function t(strings: TemplateStringsArray, ...parts: (Text | number)[]): Inline[] {
  return strings.flatMap((text, index) => {
    const part = parts[index] ?? [];
    return [text, ...(typeof part === "number" ? [part.toLocaleString("en-US")] : inlines(part))];
  });
}

export function joined(texts: readonly Text[], joint: string): Inline[] {
  return texts.flatMap((text, index) => [...(index > 0 ? [joint] : []), ...inlines(text)]);
}

export const heading = (level: 1 | 2 | 3, text: Text): Block => ({ kind: "heading", level, text });
/** Sentences that are false or empty are left out. */
export const paragraph = (...sentences: (Text | false | null | undefined)[]): Block => ({
  kind: "paragraph",
  text: joined(
    sentences.flatMap((sentence) => (sentence ? [sentence] : [])),
    " ",
  ),
});
export const warning = (text: Text): Block => ({ kind: "warning", text });
export const list = (items: readonly Text[]): Block => ({ kind: "list", items });
export const verbatim = (text: string): Block => ({ kind: "verbatim", text });
export const table = (columns: Table["columns"], rows: Table["rows"]): Block => ({ kind: "table", columns, rows });

export function columnOf(title: string): { title: string; isFigure: boolean } {
  return { title: title.replace(/^>/, ""), isFigure: title.startsWith(">") };
}

/** The blocks, if the condition holds. */
export const when = (condition: unknown, ...blocks: Block[]): Block[] => (condition ? blocks : []);
