import { gzipSync } from "node:zlib";
import type { RunLog } from "../../analysis/run-log.js";
import type { Trace } from "../../analysis/trace.js";
import { gradeTrial, type StepResult } from "../../analysis/trial.js";
import { exchangeBlocks, gradeBlocks, lostBlocks, travelBlocks } from "../cell-details.js";
import { type Block, verbatim } from "../page.js";
import { proseHtml } from "./blocks.js";
import type { GridCell, GridRow, GridRun, RowDetails } from "./explorer-data.js";

/** Enough rows that their prompts' fixed parts compress away, and few enough to unpack at once. */
const ROWS_IN_PACK = 40;

function cellOf({ outcome, reason, attempts, byCode, stopped }: StepResult): GridCell {
  return {
    outcome,
    reason,
    attempts: attempts.length > 1 ? attempts.length : undefined,
    byCode: byCode || undefined,
    stopped: stopped || undefined,
  };
}

function rowOf({ log, document, records, trial }: Trace): Omit<GridRow, "details"> {
  const { steps } = trial ?? gradeTrial(records, log.tolerance);
  const lost: GridCell[] = records.infra ? [{ outcome: "infra_error", reason: records.infra.reason }] : [];
  return {
    document: document.id,
    epoch: records.epoch,
    name: document.name,
    result: trial?.result ?? "unresolved",
    blame: trial?.blame ?? null,
    cells: [...steps.map(cellOf), ...lost],
  };
}

function detailsOf(trace: Trace): RowDetails {
  const markup = (blocks: Block[]): string => proseHtml(blocks).source;
  const { steps, infra } = trace.records;
  return {
    document: markup([verbatim(trace.document.text)]),
    travel: markup(travelBlocks(trace)),
    steps: [
      ...steps.map((step, index) => ({
        grade: markup(gradeBlocks(trace, index)),
        exchange: markup(exchangeBlocks(trace, step)),
      })),
      ...(infra ? [{ grade: markup(lostBlocks(infra)), exchange: "" }] : []),
    ],
  };
}

/** Visits every try of a run, and returns its log. */
export type Traces = (visit: (trace: Trace) => void) => RunLog;

/** Makes a run's tries into the rows of the grid. It holds the texts of only one pack at a time. */
export function gridRun(name: string, traces: Traces) {
  const rows: GridRow[] = [];
  const packs: string[] = [];
  const pending: RowDetails[] = [];
  const pack = (): void => void packs.push(gzipSync(JSON.stringify(pending.splice(0))).toString("base64"));
  const log = traces((trace) => {
    rows.push({ ...rowOf(trace), details: [packs.length, pending.length] });
    if (pending.push(detailsOf(trace)) === ROWS_IN_PACK) pack();
  });
  pack();
  rows.sort((a, b) => a.document - b.document || a.epoch - b.epoch);
  const run: GridRun = { name, steps: log.header.steps, epochs: log.planned.epochs, rows, packs };
  return { log, run };
}
