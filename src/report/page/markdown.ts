import { oneLine, printable } from "../../base/words.js";
import { type Block, columnOf, type Inline, inlines, isEmpty, type Page, type Text } from "./page.js";

/** `chartLink` gives a chart's file name from its name. */
export function toMarkdown(page: Page, chartLink?: (name: string) => string): string {
  const blocks = page.map((block) => !isEmpty(block) && render(block, chartLink)).filter(Boolean);
  return `${blocks.join("\n\n")}\n`;
}

function render(block: Block, chartLink?: (name: string) => string): string {
  switch (block.kind) {
    case "heading":
      return `${"#".repeat(block.level)} ${line(block.text)}`;
    case "paragraph":
      return line(block.text);
    case "warning":
      return `> ${line(block.text)}`;
    case "list":
      return block.items.map((item) => `- ${line(item)}`).join("\n");
    case "verbatim": {
      const fence = "`".repeat(Math.max(3, longestBackticks(block.text) + 1));
      return `${fence}text\n${printable(block.text).trimEnd()}\n${fence}`;
    }
    case "table": {
      const columns = block.columns.map(columnOf);
      const row = (cells: string[]): string => `| ${cells.join(" | ")} |`;
      const head = [
        row(columns.map(({ title }) => cell(title))),
        row(columns.map(({ isFigure }) => (isFigure ? "--:" : "---"))),
      ];
      return [...head, ...block.rows.map((cells) => row(cells.map(cell)))].join("\n");
    }
    case "chart": {
      const link = chartLink && encodeURIComponent(chartLink(block.name)).replaceAll("(", "%28").replaceAll(")", "%29");
      return link ? `![${cell(block.alt)}](${link})` : "";
    }
  }
}

function longestBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

/** Also breaks what GitHub would turn into a link, a mention or a formula. An underscore inside a word is harmless. */
function escaped(text: string): string {
  return printable(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*[\]|~#$@]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, "\\$&")
    .replace(/[<>&]/g, (mark) => ENTITIES[mark] ?? mark);
}

function inline(part: Inline): string {
  if (typeof part === "string") return escaped(part);
  if ("text" in part) return escaped(part.text);
  if ("strong" in part) return `**${escaped(part.strong)}**`;
  // Code spans cannot hold these safely in every renderer, least of all inside a table.
  return /[`|<>\\]|^\s*$/.test(part.code) ? escaped(part.code) : `\`${oneLine(part.code)}\``;
}

function cell(text: Text): string {
  return inlines(text).map(inline).join("").trim();
}

/** At the start of a line, these would begin a list or a rule. */
function line(text: Text): string {
  return cell(text)
    .replace(/^([-+=])/, "\\$1")
    .replace(/^(\d+)([.)])(?=\s)/, "$1\\$2");
}
