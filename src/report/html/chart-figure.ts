import type { Spec } from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import { isRecord } from "../../base/json.js";
import { oneLine } from "../../base/words.js";
import { drawSvg } from "../charts/draw.js";
import { PHONE_WIDTH } from "../charts/theme.js";
import type { Chart } from "../page.js";
import { linkTo, type View } from "../view.js";
import { Html, html } from "./markup.js";

/** A part of Vega's scene: a mark, or one of its items. */
interface SceneNode {
  items?: SceneNode[];
  datum?: { view?: View };
  tooltip?: unknown;
  href?: string;
  description?: string;
  ariaRoleDescription?: string;
}

/**
 * Static SVG has no tooltips. Each becomes its point's label, which screen readers speak and the page shows.
 * A point whose datum has a `view` becomes a link to it.
 */
function labelPoints(node: SceneNode): void {
  for (const child of node.items ?? []) labelPoints(child);
  const lines = isRecord(node.tooltip) ? Object.entries(node.tooltip).map(([key, value]) => `${key}: ${value}`) : [];
  node.description = oneLine(lines.join(" · ")) || undefined;
  node.ariaRoleDescription = "datum";
  if (node.description && node.datum?.view) node.href = linkTo(node.datum.view);
}

/** Shrinking a wide chart would make its text unreadable, so a phone gets a layout of its own. */
function forPhone(spec: TopLevelSpec): Spec {
  const axis = {
    ...spec.config?.axis,
    labelFontSize: 11,
    labelLimit: 150,
    labelSeparation: 6,
    titleFontSize: 11,
    titleLimit: 240,
  };
  const config = { ...spec.config, padding: 10, axis, text: { ...spec.config?.text, fontSize: 10 } };
  const { spec: compiled } = compile({ ...spec, config } as TopLevelSpec);
  return {
    ...compiled,
    width: PHONE_WIDTH,
    autosize: { type: "fit-x", contains: "padding" },
    legends: compiled.legends?.map((legend) => ({
      ...legend,
      orient: "bottom",
      direction: "vertical",
      offset: 12,
      labelFontSize: 11,
    })),
  };
}

export async function chartFigure({ spec, alt, subtitle }: Chart): Promise<Html> {
  const bare = { ...spec, title: undefined, background: "transparent" };
  const draw = async (compiled: Spec): Promise<Html> => new Html(await drawSvg(compiled, labelPoints));
  const [wide, narrow] = [await draw(compile({ ...bare, padding: 14 }).spec), await draw(forPhone(bare))];
  return html`<figure tabindex="0"><figcaption><strong>${alt}</strong> ${subtitle}</figcaption><div class="wide">${wide}</div><div class="narrow">${narrow}</div></figure>`;
}
