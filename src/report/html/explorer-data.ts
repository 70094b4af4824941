// What the explorer's page holds for its script.
import type { Blame, Result } from "../../grade/end-to-end.js";
import type { StepOutcome } from "../../grade/outcome.js";
import type { Prose } from "../page/page.js";

export interface GridCell {
  outcome: StepOutcome | "infra_error";
  /** Whether it counts as right in a rate. Absent if it is in none. */
  right?: boolean;
  /** Each kind of mistake in it. In an agent, a lesser call's mistake has another outcome than the cell. */
  mistakes?: { outcome: GridCell["outcome"]; reason: string }[];
  /** Present if there was more than one. */
  attempts?: number;
  byCode?: true;
  stopped?: true;
  /** The document could still pass after it. */
  survived?: true;
  /** An event is listed once for each call at which it happened. */
  events?: string[];
}

/** One epoch of one document. It has a cell for each step that it reached. */
export interface GridRow {
  document: number;
  epoch: number;
  name?: string;
  /** Its document's place in the run, from 1. Absent if the report's counts leave it out, as they do an unfinished one. */
  place?: number;
  result: Result | "unresolved";
  blame: Blame;
  /** Why an agent gave no answer. */
  stop?: string;
  cells: GridCell[];
  /** Where its details are: which pack, and where in it. */
  details: [pack: number, index: number];
}

/** A text in parts. Every second one, from the second on, is where it differs from the text beside it. */
export type Marked = string[];

export type Detail = Prose | { kind: "contrast"; expected: Marked; given: Marked };

/** An agent's calls in the order in which they came, and the replays that found its blame. */
export interface Timeline {
  calls: {
    step: string;
    outcome: StepOutcome;
    words: string;
    seconds: number;
    isLabelled: boolean;
    /** The heading of its details, which hold its grade, prompt and reply. */
    title: string;
    details: Detail[];
  }[];
  replays: { keeps: string | null; ending: string; isProof: boolean }[];
}

export interface RowDetails {
  document: string;
  steps: Detail[][];
  /** What follows every step's own details. */
  ending: Prose[];
  timeline?: Timeline;
}

/** Failures of one step for one reason. A failure with several reasons is in several groups. */
export interface FailureGroup {
  step: string;
  outcome: GridCell["outcome"];
  /** Absent for answers that lost their document with no mistake of their own. */
  reason?: string;
  count: number;
  /** Those among them that lost their document. */
  lost: number;
  example: string;
}

export interface GridRun {
  name: string;
  steps: string[];
  epochs: number;
  rows: GridRow[];
  /** The failures that its lessons name. */
  lessons: { step: string; pattern?: string }[];
  /** The most frequent first. */
  groups: FailureGroup[];
  /** Lists of `RowDetails`, as JSON, gzipped and in base64. A page opens quickly because it unpacks them only on demand. */
  packs: string[];
}

interface PairableRun extends GridRun {
  /** The indexes of the other runs that are on the same documents. */
  partners: number[];
  /** For each partner whose rows may have moved: this run's number for each of the partner's documents. */
  twins: Record<number, Record<number, number>>;
}

export interface ExplorerData {
  runs: PairableRun[];
  /** The run that stands beside the first when the page opens. */
  beside: number | null;
}
