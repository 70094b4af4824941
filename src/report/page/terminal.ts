import { stripVTControlCharacters } from "node:util";
import CliTable from "cli-table3";
import colours from "picocolors";
import { oneLine, printable } from "../../base/words.js";
import { type Block, columnOf, inlines, isEmpty, type Page, plain, type Table, type Text } from "./page.js";

interface Screen {
  colour: boolean;
  /** Prose is wrapped to this. Without it, a paragraph is one line. */
  width?: number;
}

const NO_BORDERS = Object.fromEntries(
  ["top", "top-mid", "top-left", "top-right", "bottom", "bottom-mid", "bottom-left", "bottom-right"]
    .concat(["left", "left-mid", "mid", "mid-mid", "right", "right-mid"])
    .map((part) => [part, ""]),
);

/** A page for a terminal, without its charts. The only escape codes in it are its own. */
export function toTerminal(page: Page, { colour, width = Infinity }: Screen): string {
  const paint = colours.createColors(colour);
  const styled = (text: Text): string =>
    inlines(text)
      .map((part) => {
        const safe = printable(plain(part)).replace(/\s+/g, " ");
        if (typeof part === "string" || "text" in part) return safe;
        return "strong" in part ? paint.bold(safe) : paint.cyan(safe);
      })
      .join("");

  const grid = ({ columns, rows }: Table): string => {
    const heads = columns.map(columnOf);
    const drawn = new CliTable({
      head: heads.map(({ title }) => paint.dim(oneLine(title))),
      colAligns: heads.map(({ isFigure }) => (isFigure ? "right" : "left")),
      chars: { ...NO_BORDERS, middle: "  " },
      style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
    });
    drawn.push(...rows.map((cells) => cells.map(styled)));
    return drawn.toString().replace(/ +$/gm, "");
  };

  const render = (block: Block): string => {
    if (isEmpty(block)) return "";
    switch (block.kind) {
      case "heading":
        return paint.bold(oneLine(plain(block.text)));
      case "paragraph":
        return wrap(styled(block.text), width);
      case "warning":
        return paint.yellow(wrap(oneLine(plain(block.text)), width));
      case "list":
        return block.items.map((item) => `- ${wrap(styled(item), width - 2).replaceAll("\n", "\n  ")}`).join("\n");
      case "verbatim":
        return printable(block.text).trimEnd().replace(/^/gm, "    ");
      case "table":
        return grid(block);
      case "chart":
        return "";
    }
  };
  return `${page.map(render).filter(Boolean).join("\n\n")}\n`;
}

function wrap(text: string, width: number): string {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const fits = lines.length > 0 && stripVTControlCharacters(`${lines.at(-1)} ${word}`).length <= width;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
  }
  return lines.join("\n");
}
