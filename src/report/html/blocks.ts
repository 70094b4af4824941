import { type Block, columnOf, inlines, isEmpty, type Prose, plain, type Table, type Text } from "../page/page.js";
import { linkTo } from "../page/view.js";
import { type Html, html } from "./markup.js";

function inline(text: Text): Html[] {
  return inlines(text).map((part) => {
    if (typeof part === "string") return html`${part}`;
    const tag = "strong" in part ? "strong" : "code" in part && "code";
    const styled = tag ? html`<${tag}>${plain(part)}</${tag}>` : plain(part);
    return part.view ? html`<a href="${linkTo(part.view)}">${styled}</a>` : html`${styled}`;
  });
}

function tableHtml({ columns, rows }: Table): Html {
  const heads = columns.map(columnOf);
  const aligned = (index: number): Html | false => heads[index]?.isFigure === true && html` class="figure"`;
  const head = heads.map(({ title }, index) => html`<th scope="col"${aligned(index)}>${title}</th>`);
  const body = rows.map((row) => html`<tr>${row.map((text, at) => html`<td${aligned(at)}>${inline(text)}</td>`)}</tr>`);
  return html`<div class="scrolls"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

/** Charts take time to draw, so they have a renderer of their own. */
export function blockHtml(block: Prose): Html {
  if (isEmpty(block)) return html``;
  switch (block.kind) {
    case "heading":
      return html`<h${block.level}>${inline(block.text)}</h${block.level}>`;
    case "paragraph":
      return html`<p>${inline(block.text)}</p>`;
    case "warning":
      return html`<p class="warning">${inline(block.text)}</p>`;
    case "list":
      return html`<ul>${block.items.map((item) => html`<li>${inline(item)}</li>`)}</ul>`;
    case "verbatim":
      // A parser drops the line break that follows <pre>, and would otherwise drop the text's own.
      return html`<pre>\n${block.text.trimEnd()}</pre>`;
    case "table":
      return tableHtml(block);
  }
}

export function proseHtml(blocks: readonly Block[]): Html {
  return html`${blocks.map((block) => block.kind !== "chart" && blockHtml(block))}`;
}
