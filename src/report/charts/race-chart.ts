import type { Chart } from "../page/page.js";
import { COLOURS, label, ROW_AXIS, rowChart } from "./theme.js";

const ENDINGS = {
  kept: { name: "kept", colour: COLOURS.blue, shape: "circle" },
  slipped: { name: "kept despite a slip", colour: COLOURS.purple, shape: "triangle-up" },
  wrong: { name: "lost by a wrong answer", colour: COLOURS.red, shape: "diamond" },
  stopped: { name: "lost by a stop", colour: COLOURS.orange, shape: "square" },
};

export interface Lane {
  option: string;
  /** By the document's index. */
  endings: ReadonlyMap<number, keyof typeof ENDINGS>;
}

/** A lane for each option that was tried, and in it a mark for each document that it was given. */
export function raceChart(
  name: string,
  step: string,
  lanes: readonly Lane[],
  documents: number,
  simulated: boolean,
): Chart {
  const values = lanes.flatMap(({ option, endings }) =>
    [...endings].map(([index, ending]) => ({
      row: label(option),
      document: index + 1,
      result: ENDINGS[ending].name,
    })),
  );
  const kinds = Object.values(ENDINGS).filter((kind) => values.some((value) => value.result === kind.name));
  const result = { field: "result", type: "nominal" } as const;
  const domain = kinds.map((kind) => kind.name);
  const subtitle = "The next document always goes to the leader, which starts on those that beat the others.";
  const race = rowChart(name, { title: `The race at ${step}`, subtitle, simulated }, 24, {
    width: 440,
    data: { values },
    layer: [
      {
        mark: {
          type: "point",
          filled: true,
          opacity: 1,
          size: { expr: `clamp(pow(width / ${documents}, 2) / 3, 8, 110)` },
        },
        encoding: {
          y: ROW_AXIS,
          x: {
            ...{ field: "document", type: "quantitative", title: "Tuning document" },
            scale: { domain: [0.5, documents + 0.5], nice: false, zero: false },
            axis: { tickMinStep: 1, tickCount: 6, grid: false },
          },
          color: { ...result, scale: { domain, range: kinds.map(({ colour }) => colour) } },
          shape: { ...result, scale: { domain, range: kinds.map(({ shape }) => shape) } },
          tooltip: [{ field: "row", title: "option" }, { field: "document" }, result],
        },
      },
    ],
  });
  return { ...race, inPlace: true };
}
