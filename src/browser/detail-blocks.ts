// The blocks of an open cell, with marks where texts differ and where the search found its words.
import { blockHtml } from "../report/html/blocks.js";
import type { Detail, Marked } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import type { View } from "../report/page/view.js";
import { patternIn } from "./texts.js";

const marked = (parts: Marked, kind: string): Html =>
  html`<pre>\n${parts.map((part, index) => (index % 2 === 1 ? html`<mark class="${kind}">${part}</mark>` : part))}</pre>`;

export const withFinds = (text: string, pattern: RegExp | undefined): Html =>
  marked(pattern ? text.trimEnd().split(new RegExp(`(${pattern.source})`, "i")) : [text.trimEnd()], "found");

export function detailHtml(detail: Detail, view: View): Html {
  if (detail.kind === "verbatim" && detail.said) return withFinds(detail.text, patternIn(detail.said, view));
  if (detail.kind !== "contrast") return blockHtml(detail);
  return html`<div class="contrast"><div><span class="caption">Expected, given the earlier answers</span>${marked(detail.expected, "expected")}</div><div><span class="caption">Given</span>${marked(detail.given, "given")}</div></div>`;
}
