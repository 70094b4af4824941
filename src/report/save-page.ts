import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { onFile, SetupError } from "../base/errors.js";
import { saveFile } from "../base/files.js";
import { toMarkdown } from "./markdown.js";
import type { Page } from "./page.js";

/** The report that a new one would replace, if there is one. Any other file of that name is refused. */
export function earlierReport(stem: string): string {
  const path = `${stem}.md`;
  const text = existsSync(path) ? onFile("read", path, () => readFileSync(path, "utf8")) : "";
  if (/^\s*($|# chaingrade: )/.test(text)) return text;
  throw new SetupError(
    `${path} is not a chaingrade report, and would be overwritten by one. Move it, or choose another name.`,
  );
}

/** Writes `<stem>.md`, and each chart as `<stem>.<name>.svg` and `.png`. Returns the Markdown's path. */
export async function savePage(page: Page, stem: string): Promise<string> {
  const path = `${stem}.md`;
  const charts = page.filter((block) => block.kind === "chart");
  // A chart of the earlier report that this one lacks would stay behind and show old figures.
  const earlier = earlierReport(stem);
  for (const [, name] of earlier.matchAll(/^!\[.*\.([a-z\d-]+)\.svg\)$/gm)) {
    for (const type of ["svg", "png"]) onFile("write", stem, () => rmSync(`${stem}.${name}.${type}`, { force: true }));
  }
  saveFile(
    path,
    toMarkdown(page, (name) => `${basename(stem)}.${name}.svg`),
  );
  if (charts.length === 0) return path;

  // Vega takes half a second to load, so only a command that draws pays for it.
  const { toPng, toSvg } = await import("./charts/draw.js");
  const pictures: Promise<void>[] = [];
  for (const { name, spec } of charts) {
    const svg = await toSvg(spec);
    saveFile(`${stem}.${name}.svg`, svg);
    pictures.push(toPng(svg).then((png) => saveFile(`${stem}.${name}.png`, png)));
  }
  await Promise.all(pictures);
  return path;
}
