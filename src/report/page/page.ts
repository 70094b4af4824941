import type { TopLevelSpec } from "vega-lite";
import { sentences } from "../../analysis/wording.js";
import { figure } from "./figures.js";
import type { View } from "./view.js";

/** A page is data, and every string in it is plain text. Escaping is the renderer's job alone, so it cannot be forgotten. */
export type Inline = string | (({ strong: string } | { code: string } | { text: string }) & { view?: View });
export type Text = Inline | readonly Inline[];

export interface Chart {
  kind: "chart";
  /** Part of its file names. */
  name: string;
  alt: string;
  subtitle: string;
  spec: TopLevelSpec;
  /** Present if it has a named row for each step, run or option. A phone sets the names above the rows. */
  rows?: { count: number; height: number };
  /** It needs the text around it, so an HTML page does not gather it with the other charts. */
  inPlace?: boolean;
}

export interface Table {
  kind: "table";
  /** A title that starts with ">" is of a column of figures, set to the right. */
  columns: readonly string[];
  rows: readonly (readonly Text[])[];
}

/** What a model was sent, or what it sent back. The explorer searches these. */
export type Said = "prompt" | "reply";

export type Block =
  | { kind: "heading"; level: 1 | 2 | 3; text: Text }
  | { kind: "paragraph" | "warning"; text: Text }
  | { kind: "list"; items: readonly Text[] }
  | { kind: "verbatim"; text: string; said?: Said }
  | Table
  | Chart;

export type Prose = Exclude<Block, Chart>;

export type Page = Block[];

export const strong = (text: string): Inline => ({ strong: text });
export const code = (text: string): Inline => ({ code: text });

/** On an HTML page it leads to those documents. Anywhere else it is only its text. */
export const linked = (part: Inline, view: View): Inline => ({
  ...(typeof part === "string" ? { text: part } : part),
  view,
});

/** A count that leads to its documents, if there are any. */
export const counted = (n: number, view: View, words: Inline = figure(n)): Inline =>
  n > 0 ? linked(words, view) : words;

export function inlines(text: Text): readonly Inline[] {
  return Array.isArray(text) ? text : [text as Inline];
}

export function plain(text: Text): string {
  return inlines(text)
    .map((part) => {
      if (typeof part === "string") return part;
      return "code" in part ? part.code : "strong" in part ? part.strong : part.text;
    })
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

export const heading = (level: 1 | 2 | 3, text: Text): Prose => ({ kind: "heading", level, text });
/** Sentences that are false or empty are left out. */
export const paragraph = (...parts: (Text | false | null | undefined)[]): Prose => ({
  kind: "paragraph",
  text: joined(sentences<Text>(...parts), " "),
});
export const warning = (text: Text | false | null | undefined): Prose => ({ kind: "warning", text: text || [] });
export const list = (items: readonly Text[]): Prose => ({ kind: "list", items });
export const verbatim = (text: string, said?: Said): Prose => ({ kind: "verbatim", text, said });
export const table = (columns: Table["columns"], rows: Table["rows"]): Prose => ({ kind: "table", columns, rows });

export function columnOf(title: string): { title: string; isFigure: boolean } {
  return { title: title.replace(/^>/, ""), isFigure: title.startsWith(">") };
}

/** The blocks, if the condition holds. */
export const when = <Blocks extends Block[]>(condition: unknown, ...blocks: Blocks): Blocks[number][] =>
  condition ? blocks : [];

/** Renderers leave out such a block, so a report can write `paragraph(condition && "Words.")`, or a table of no rows. */
export function isEmpty(block: Block): boolean {
  if (block.kind === "table") return block.rows.length === 0;
  if (block.kind === "list") return block.items.length === 0;
  return (block.kind === "paragraph" || block.kind === "warning") && plain(block.text) === "";
}
