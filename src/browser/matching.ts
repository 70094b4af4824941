// Which tries and cells a view's filters let through. All of them must hold in one and the same run.
import type { GridCell, GridRow } from "../report/html/explorer-data.js";
import type { View } from "../report/page/view.js";
import { reasonWithOutcome } from "../report/run/reasons.js";
import { LETTERS, type Side } from "./runs.js";
import { searchFor, type TextSearch } from "./texts.js";

const hasPassed = (row?: GridRow): boolean => row?.result === "passed";
const hasFailed = (row?: GridRow): boolean => row?.result === "silent" || row?.result === "visible";

export const BY_RESULT = new Map<string, { name: string; holds(row: GridRow): boolean }>([
  ["passed", { name: "passed", holds: hasPassed }],
  ["failed", { name: "failed", holds: hasFailed }],
  ["silent", { name: "failed silently", holds: ({ result }) => result === "silent" }],
  ["stopped", { name: "were stopped", holds: ({ result }) => result === "visible" }],
  ["unlabelled", { name: "failed at no labelled step", holds: ({ blame }) => blame === "unlabelled" }],
  ["unreplayed", { name: "have no proven blame", holds: ({ blame }) => blame === "unreplayed" }],
  ["unresolved", { name: "are unresolved", holds: ({ result }) => result === "unresolved" }],
]);

export const BY_FLIP = new Map<string, { name: string; holds(a?: GridRow, b?: GridRow): boolean }>([
  ["won", { name: "passed only in B", holds: (a, b) => hasFailed(a) && hasPassed(b) }],
  ["lost", { name: "passed only in A", holds: (a, b) => hasPassed(a) && hasFailed(b) }],
  ["flipped", { name: "flipped either way", holds: (a, b) => [a, b].some(hasPassed) && [a, b].some(hasFailed) }],
  ["passed_a", { name: "passed in A, graded in both", holds: (a, b) => hasPassed(a) && b !== undefined }],
  ["passed_b", { name: "passed in B, graded in both", holds: (a, b) => a !== undefined && hasPassed(b) }],
]);

const isRightAndKept = ({ right, stopped }: GridCell): boolean => right === true && !stopped;
const isSeenByCode = ({ outcome }: GridCell): boolean => outcome === "format_error" || outcome === "tool_error";
const isByModel = (...cells: GridCell[]): boolean => cells.every(({ byCode }) => !byCode);

/** `better` and `worse` list what a comparison tests, the answers of a model. `fixed` and `broke` also count code and stops. */
export const BY_CHANGE = new Map<string, { name: string; holds(a: GridCell, b: GridCell): boolean }>([
  ["fixed", { name: "went on only in B", holds: (a, b) => !isRightAndKept(a) && isRightAndKept(b) }],
  ["broke", { name: "went on only in A", holds: (a, b) => isRightAndKept(a) && !isRightAndKept(b) }],
  ["better", { name: "were right only in B", holds: (a, b) => isByModel(a, b) && !a.right && b.right === true }],
  ["worse", { name: "were right only in A", holds: (a, b) => isByModel(a, b) && a.right === true && !b.right }],
  ["either", { name: "were right only in one", holds: (a, b) => isByModel(a, b) && a.right !== b.right }],
  ["hid", { name: "became silent in B", holds: (a, b) => isSeenByCode(a) && b.outcome === "wrong_value" }],
  ["graded", { name: "were graded in both", holds: () => true }],
]);

interface CellContext {
  isBlamed: boolean;
  /** For each of its mistakes, whether a lesson of the last run in view names it. */
  taught: boolean[];
}

/** The further choices of the outcome filter, which are not simply the outcome of a cell. */
export const BY_CONTEXT = new Map<string, { name: string; holds(cell: GridCell, context: CellContext): boolean }>([
  ["failed", { name: "any failure", holds: ({ outcome }) => !["success", "unlabelled", "skipped"].includes(outcome) }],
  ["blamed", { name: "lost the document", holds: (_cell, { isBlamed }) => isBlamed }],
  ["survived", { name: "could still pass", holds: ({ survived }) => survived === true }],
  ["model_right", { name: "right, by a model", holds: (cell) => cell.right === true && isByModel(cell) }],
  ["taught", { name: "a mistake that a lesson names", holds: (_cell, { taught }) => taught.includes(true) }],
  ["untaught", { name: "a mistake that no lesson names", holds: (_cell, { taught }) => taught.includes(false) }],
]);

/** A step's cell in run A and in run B, if both count in a rate. */
export function pairAt(sides: readonly Side[], step: string | undefined): [GridCell, GridCell] | undefined {
  const [a, b] = sides.map(({ run, row }) => (row.place ? row.cells[run.steps.indexOf(step ?? "")] : undefined));
  return a?.right !== undefined && b?.right !== undefined ? [a, b] : undefined;
}

const asksOfCells = ({ outcome, at, reason, event, change }: View): boolean =>
  Boolean(outcome ?? at ?? reason ?? event ?? change);

function rowHolds(view: View, sides: readonly Side[], { row }: Side): boolean {
  const { result, stop, first, outcome, event, change } = view;
  // The report's counts link to these filters, and leave out an unfinished document.
  // A filter on only a step or a reason includes it.
  const asksForCounted = (result ?? stop ?? first ?? outcome ?? event ?? change) !== undefined;
  if (asksForCounted && !row.place && result !== "unresolved" && outcome !== "infra_error") return false;
  const [a, b] = sides.map((side) => (side.row.place ? side.row : undefined));
  return (
    (result === undefined || Boolean(BY_RESULT.get(result)?.holds(row) || BY_FLIP.get(result)?.holds(a, b))) &&
    (stop === undefined || row.stop === stop) &&
    (first === undefined || (row.place ?? 0) <= Number(first))
  );
}

function cellHolds(view: View, sides: readonly Side[], { run, row }: Side, cell: GridCell, index: number): boolean {
  const { outcome, at, reason, event, change } = view;
  const { mistakes = [] } = cell;
  const step = run.steps[index];
  const pair = change === undefined ? undefined : pairAt(sides, step);
  const lessons = sides.at(-1)?.run.lessons ?? [];
  const taught = mistakes.map((mistake) => lessons.some((one) => one.step === step && one.pattern === mistake.reason));
  return (
    (at === undefined || step === at) &&
    (outcome === undefined ||
      (BY_CONTEXT.get(outcome)?.holds(cell, { isBlamed: row.blame === index, taught }) ?? cell.outcome === outcome)) &&
    (reason === undefined ||
      mistakes.some((mistake) => [mistake.reason, reasonWithOutcome(mistake)].includes(reason))) &&
    (event === undefined || Boolean(cell.events?.includes(event))) &&
    (change === undefined || Boolean(pair && BY_CHANGE.get(change)?.holds(...pair)))
  );
}

export interface Match {
  sides: Side[];
  /** The cells that the filters or the search point to. */
  hits: { side: Side; index: number }[];
}

/** Undefined if the try does not match in this run. */
function hitsIn(
  view: View,
  sides: readonly Side[],
  side: Side,
  search: TextSearch | undefined,
): Match["hits"] | undefined {
  if (!rowHolds(view, sides, side)) return undefined;
  const isInDocument = search?.inDocument(side) ?? true;
  const needsCell = asksOfCells(view);
  const hits = side.row.cells.flatMap((cell, index) => {
    const isHit = needsCell
      ? cellHolds(view, sides, side, cell, index) && (isInDocument || search?.atStep(side, index))
      : search?.atStep(side, index);
    return isHit ? { side, index } : [];
  });
  return hits.length > 0 || (isInDocument && !needsCell) ? hits : undefined;
}

export function matching(tries: readonly Side[][], runs: readonly Side["run"][], view: View): Match[] {
  const search = searchFor(view);
  // A change is shown where it happened, which is in B.
  const only = runs[LETTERS.indexOf(view.side ?? (view.change ? "B" : ""))];
  return tries.flatMap((sides) => {
    const found = sides
      .filter(({ run }) => run === (only ?? run))
      .map((side) => hitsIn(view, sides, side, search))
      .filter((hits) => hits !== undefined);
    return found.length > 0 ? { sides, hits: found.flat() } : [];
  });
}
