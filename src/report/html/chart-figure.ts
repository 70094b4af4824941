import type { Spec } from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import { isRecord } from "../../base/json.js";
import { oneLine } from "../../base/words.js";
import { drawSvg } from "../charts/draw.js";
import { PHONE_WIDTH } from "../charts/theme.js";
import type { Chart } from "../page/page.js";
import { linkTo, type View } from "../page/view.js";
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

/** The height of a row's name, where it stands above the row. */
const NAME_HEIGHT = 16;

/** Shrinking a wide chart would make its text unreadable, so a phone gets a layout of its own. */
function forPhone(spec: TopLevelSpec): Spec {
  const axis = {
    ...spec.config?.axis,
    labelFontSize: 11,
    labelLimit: 150,
    labelSeparation: 6,
    titleFontSize: 11,
    titleLimit: 280,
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
      labelLimit: 270,
    })),
  };
}

/** Beside their rows, the names would be cut short and still leave a phone little room for the plot. */
function withNamesAbove(spec: Spec, { count, height }: NonNullable<Chart["rows"]>): Spec {
  const padding = NAME_HEIGHT / (height + NAME_HEIGHT);
  const names = {
    labelAlign: "left",
    labelBaseline: "bottom",
    labelOffset: -height / 2,
    labelPadding: 0,
    labelLimit: PHONE_WIDTH - 40,
  } as const;
  return {
    ...spec,
    height: count * (height + NAME_HEIGHT),
    scales: spec.scales?.map((scale) =>
      scale.name === "y" ? { ...scale, paddingInner: padding, paddingOuter: padding / 2, align: 1 } : scale,
    ),
    axes: spec.axes?.map((axis) => (axis.scale === "y" ? { ...axis, ...names } : axis)),
  };
}

export async function chartFigure({ spec, alt, subtitle, rows }: Chart): Promise<Html> {
  const bare = { ...spec, title: undefined, background: "transparent" };
  const draw = async (compiled: Spec): Promise<Html> => new Html(await drawSvg(compiled, labelPoints));
  const wide = await draw(compile({ ...bare, padding: 14 }).spec);
  const narrow = await draw(rows ? withNamesAbove(forPhone(bare), rows) : forPhone(bare));
  return html`<figure tabindex="0"><figcaption><strong>${alt}</strong> ${subtitle}</figcaption><div class="wide">${wide}</div><div class="narrow">${narrow}</div></figure>`;
}
