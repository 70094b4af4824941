import { gzipSync } from "node:zlib";
import { stepAt } from "../../analysis/summary/step-summary.js";
import { documentStates } from "../../analysis/trials/graded-documents.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { eventsAt } from "../../analysis/trials/step-events.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { gradeTrial, inPlannedOrder, type Trial } from "../../analysis/trials/trial.js";
import { survivesTo } from "../../grade/end-to-end.js";
import { programFacts } from "../../log/step-facts.js";
import type { GridCell, GridRow, GridRun, RowDetails } from "./explorer-data.js";
import { FailureGroups } from "./failure-groups.js";
import { rowDetails } from "./row-details.js";

/** A pack has enough rows for the fixed parts of their prompts to compress well, and few enough to unpack quickly. */
const ROWS_IN_PACK = 40;

function cellOf({ header }: RunLog, trial: Trial, index: number): GridCell {
  const { outcome, right, mistakes, attempts, byCode, stopped } = stepAt(trial, index);
  const events = eventsAt(header, trial, index);
  return {
    outcome,
    right: right ?? undefined,
    mistakes: mistakes.length > 0 ? mistakes : undefined,
    attempts: attempts.length > 1 ? attempts.length : undefined,
    byCode: byCode || undefined,
    stopped: stopped || undefined,
    survived: survivesTo(trial.steps, index) || undefined,
    events: events.length > 0 ? events : undefined,
  };
}

function rowOf({ log, document, records, trial }: Trace): Omit<GridRow, "details"> {
  const soFar = trial ?? { ...gradeTrial(records, log.header.steps, log.tolerance), blame: null };
  const { infra } = records;
  const cells = soFar.steps.map((_step, index) => cellOf(log, soFar, index));
  // Where steps have no fixed order, none is graded before the trial ends. Empty cells lead up to where it was lost.
  if (infra) while (cells.length < log.header.steps.indexOf(infra.step)) cells.push({ outcome: "skipped" });
  if (infra) cells.push({ outcome: "infra_error", mistakes: [{ outcome: "infra_error", reason: infra.reason }] });
  return {
    document: document.id,
    epoch: records.epoch,
    name: document.name,
    result: trial?.result ?? "unresolved",
    blame: soFar.blame,
    stop: soFar.ending?.stop?.reason,
    cells,
  };
}

/** Visits every try of a run, and returns its log. */
export type Traces = (visit: (trace: Trace) => void) => RunLog;

/** Makes a run's tries into the rows of the grid. It holds the texts of only one pack at a time. */
export function gridRun(name: string, traces: Traces) {
  const rows: GridRow[] = [];
  const packs: string[] = [];
  const pending: RowDetails[] = [];
  const groups = new FailureGroups();
  const pack = (): void => void packs.push(gzipSync(JSON.stringify(pending.splice(0))).toString("base64"));
  const log = traces((trace) => {
    rows.push({ ...rowOf(trace), details: [packs.length, pending.length] });
    groups.takeExamples(trace);
    if (pending.push(rowDetails(trace)) === ROWS_IN_PACK) pack();
  });
  pack();
  rows.sort(inPlannedOrder);
  const { graded } = documentStates(log);
  const places = new Map(log.plannedNumbers().map((id, index) => [id, index + 1]));
  for (const row of rows)
    if (graded.has(row.document) && row.epoch <= log.planned.epochs) row.place = places.get(row.document);
  // As in the report, a catch-all step is shown only if a call fell to it.
  const isUnused =
    programFacts(log.header).hasCatchAllStep &&
    rows.every(({ cells }) => (cells[log.header.steps.length - 1]?.outcome ?? "skipped") === "skipped");
  const run: GridRun = {
    name,
    steps: log.header.steps.slice(0, isUnused ? -1 : undefined),
    epochs: log.planned.epochs,
    rows,
    lessons: log.header.lessons?.map(({ step, pattern }) => ({ step, pattern })) ?? [],
    groups: groups.among(rows, log.header.steps),
    packs,
  };
  return { log, run };
}
