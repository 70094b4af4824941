import { printable } from "../../base/words.js";

/** Markup that is safe to put in a page. Anything else that reaches `html` is text, and is escaped. */
export class Html {
  constructor(readonly source: string) {}
}

type Content = Html | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Html) return content.source;
  if (typeof content === "object") return content.map(sourceOf).join("");
  if (content === false || content === undefined) return "";
  return printable(String(content)).replace(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export function html(strings: TemplateStringsArray, ...parts: Content[]): Html {
  return new Html(strings.map((text, index) => text + sourceOf(parts[index])).join(""));
}
