import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { onFile } from "../../base/errors.js";
import { type FileKind, isReplaceable, removeOwnFile, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { toMarkdown } from "./markdown.js";
import type { Page } from "./page.js";

const REPORT: FileKind = { name: "a chaingrade report", recognizes: (start) => /^\s*# chaingrade: /.test(start) };

/** Vega's drawing, in the font that chaingrade's theme sets. */
const CHART: FileKind = {
  name: "a chaingrade chart",
  recognizes: (start) => /^<svg [^>]*class="marks"/.test(start) && start.includes('font-family="Arimo, '),
};

/** A PNG does not say what made it, so it counts as chaingrade's only if chaingrade's SVG of the same name is beside it. */
const PICTURE: FileKind = {
  name: "the picture of a chaingrade chart",
  recognizes(start, path) {
    const chart = path.replace(/png$/, "svg");
    return start.startsWith("PNG") && existsSync(chart) && isReplaceable(chart, CHART);
  },
};

/** Refuses a file of the user's that has the name which a report would get. */
export const requireReportPath = (stem: string): void => requireReplaceable(`${stem}.md`, REPORT);

/** The charts that the report at this path shows, if there is one. */
function chartsShownBy(path: string): string[] {
  const text = existsSync(path) ? onFile("read", path, () => readFileSync(path, "utf8")) : "";
  return [...text.matchAll(/^!\[.*\.([a-z\d-]+)\.svg\)$/gm)].map(([, name = ""]) => name);
}

/** Writes `<stem>.md`, and each chart as `<stem>.<name>.svg` and `.png`. Returns the Markdown's path. */
export async function savePage(page: Page, stem: string): Promise<string> {
  const path = `${stem}.md`;
  const charts = page.filter((block) => block.kind === "chart");
  requireReportPath(stem);
  for (const { name } of charts) {
    requireReplaceable(`${stem}.${name}.svg`, CHART);
    requireReplaceable(`${stem}.${name}.png`, PICTURE);
  }
  // A chart of the earlier report that this one lacks would stay behind and show old figures.
  for (const name of chartsShownBy(path)) {
    removeOwnFile(`${stem}.${name}.png`, PICTURE);
    removeOwnFile(`${stem}.${name}.svg`, CHART);
  }
  const markdown = toMarkdown(page, (name) => `${basename(stem)}.${name}.svg`);
  saveOwnFile(path, markdown, REPORT);
  if (charts.length === 0) return path;

  // Vega takes half a second to load, so only a command that draws pays for it.
  const { toPng, toSvg } = await import("../charts/draw.js");
  const pictures: Promise<void>[] = [];
  for (const { name, spec } of charts) {
    const svg = await toSvg(spec);
    saveOwnFile(`${stem}.${name}.svg`, svg, CHART);
    pictures.push(toPng(svg).then((png) => saveOwnFile(`${stem}.${name}.png`, png, PICTURE)));
  }
  await Promise.all(pictures);
  return path;
}
