import { createRequire } from "node:module";
import { renderAsync } from "@resvg/resvg-js";
import * as vega from "vega";
import { compile, type TopLevelSpec } from "vega-lite";

// Arimo has Arial's widths, so an SVG keeps its layout where the reader has only that.
const FONT_FILES = ["400Regular", "700Bold"].map((weight) =>
  createRequire(import.meta.url).resolve(`@expo-google-fonts/arimo/${weight}/Arimo_${weight}.ttf`),
);

/** Without a canvas, Vega takes every letter for a wide one. These are Arial's widths, in ems, near enough. */
function textWidth(
  { fontSize = 11, fontWeight }: { fontSize?: number; fontWeight?: string | number },
  text: unknown,
): number {
  const em = (letter: string): number => {
    if (/[iljtfr .,:;'|!()[\]/I-]/.test(letter)) return 0.29;
    if (/[mwMW%@]/.test(letter)) return 0.86;
    return /[A-Z]/.test(letter) ? 0.69 : 0.56;
  };
  return (
    [...String(text)].reduce((width, letter) => width + em(letter), 0) * fontSize * (fontWeight === "bold" ? 1.08 : 1)
  );
}

// Vega's types lack these two.
const { textMetrics, resetSVGDefIds } = vega as unknown as {
  textMetrics: { width: typeof textWidth };
  resetSVGDefIds(): void;
};
textMetrics.width = textWidth;

/** A point's link stays within its page, and is reached by the arrow keys rather than by Tab. */
const LINKS = { ...vega.loader(), sanitize: async (href: string) => ({ href, tabindex: -1 }) };

/** `retouch` may change the scene before it is written out. */
export async function drawSvg(spec: vega.Spec, retouch?: (scene: object) => void): Promise<string> {
  // Otherwise the ids in a chart would depend on how many were drawn before it.
  resetSVGDefIds();
  const view = await new vega.View(vega.parse(spec), { renderer: "none", loader: LINKS }).runAsync();
  retouch?.(Reflect.get(view.scenegraph(), "root"));
  const svg = await view.toSVG();
  view.finalize();
  return svg;
}

export const toSvg = (spec: TopLevelSpec): Promise<string> => drawSvg(compile(spec).spec);

export async function toPng(svg: string): Promise<Buffer> {
  const font = { fontFiles: FONT_FILES, loadSystemFonts: false, defaultFontFamily: "Arimo" };
  return (await renderAsync(svg, { font, fitTo: { mode: "zoom", value: 2 } })).asPng();
}
