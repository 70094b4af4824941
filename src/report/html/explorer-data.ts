// What the explorer's page holds for its script.
import type { Result } from "../../grading/end-to-end.js";
import type { StepOutcome } from "../../grading/outcome.js";

export interface GridCell {
  outcome: StepOutcome | "infra_error";
  reason?: string;
  /** Present if there was more than one. */
  attempts?: number;
  byCode?: true;
  stopped?: true;
}

/** One epoch of one document. It has a cell for each step that it reached. */
export interface GridRow {
  document: number;
  epoch: number;
  name?: string;
  result: Result | "unresolved";
  blame: number | null;
  cells: GridCell[];
  /** Where its details are: which pack, and where in it. */
  details: [pack: number, index: number];
}

/** Markup, escaped when the page was written. */
export interface RowDetails {
  document: string;
  travel: string;
  steps: { grade: string; exchange: string }[];
}

export interface GridRun {
  name: string;
  steps: string[];
  epochs: number;
  rows: GridRow[];
  /** Lists of `RowDetails`, as JSON, gzipped and in base64. A page opens quickly because it unpacks one only on a click. */
  packs: string[];
}

export interface ExplorerData {
  /** `partners` are the other runs that are on the same documents. `twins` has its own number under a partner's, where rows have moved. */
  runs: (GridRun & { partners: number[]; twins: Record<number, Record<number, number>> })[];
  /** The run that stands beside the first when the page opens. */
  beside: number | null;
}
