import { gzipSync } from "node:zlib";
import type { RunLog } from "../../analysis/run-log.js";
import type { Trace } from "../../analysis/trace.js";
import { gradeTrial, type StepResult } from "../../analysis/trial.js";
import { callBlocks, endingBlocks } from "../agent-trace.js";
import { exchangeBlocks, gradeBlocks, lostBlocks, travelBlocks } from "../cell-details.js";
import { consequence } from "../consequence.js";
import { type Block, paragraph, verbatim } from "../page.js";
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

const placeholders = ({ header }: RunLog, { infra }: Trace["records"]): GridCell[] =>
  header.steps.slice(0, Math.max(0, header.steps.indexOf(infra?.step ?? ""))).map(() => ({ outcome: "skipped" }));

function rowOf({ log, document, records, trial }: Trace): Omit<GridRow, "details"> {
  const { steps } = trial ?? gradeTrial(records, log.header.steps, log.tolerance);
  const lost: GridCell[] = records.infra ? [{ outcome: "infra_error", reason: records.infra.reason }] : [];
  return {
    document: document.id,
    epoch: records.epoch,
    name: document.name,
    result: trial?.result ?? "unresolved",
    blame: typeof trial?.blame === "number" ? trial.blame : null,
    // An agent's try that was lost has no graded step, so the loss stands at the step where it happened.
    cells: [...(log.header.identity.agent && !trial ? placeholders(log, records) : steps.map(cellOf)), ...lost],
  };
}

function detailsOf(trace: Trace): RowDetails {
  const markup = (blocks: Block[]): string => proseHtml(blocks).source;
  const { steps, infra, tried } = trace.records;
  const document = markup([verbatim(trace.document.text)]);
  const lost = infra ? [{ grade: markup(lostBlocks(infra)), exchange: "" }] : [];
  if (trace.log.header.identity.agent) {
    const each = trace.log.header.steps.map((step, index) =>
      tried
        ? { grade: markup([paragraph(consequence(trace, index))]), exchange: markup(callBlocks(trace, 3, step)) }
        : lost[0],
    );
    return { document, travel: markup(endingBlocks(trace, 3)), steps: each.flatMap((details) => details ?? []) };
  }
  return {
    document,
    travel: markup(travelBlocks(trace)),
    steps: [
      ...steps.map((step, index) => ({
        grade: markup(gradeBlocks(trace, index)),
        exchange: markup(exchangeBlocks(trace, step)),
      })),
      ...lost,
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
  // As in the report, an agent's last step is shown only if a call fell to it.
  const isUnused =
    log.header.identity.agent &&
    rows.every(({ cells }) => (cells[log.header.steps.length - 1]?.outcome ?? "skipped") === "skipped");
  const run: GridRun = {
    name,
    steps: log.header.steps.slice(0, isUnused ? -1 : undefined),
    epochs: log.planned.epochs,
    rows,
    packs,
  };
  return { log, run };
}
