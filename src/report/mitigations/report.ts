import type { Summary } from "../../analysis/summary/summary.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import type { Block } from "../page/page.js";

export interface Run {
  log: RunLog;
  summary: Summary;
}

/** A mitigation's part in the report of a run that uses it. */
export interface MitigationReport {
  /** It replaces no answer within a run, so only a second run can show what it did. */
  needsBaseline?: boolean;
  /** A sentence under the table of what the mitigations did. */
  tableNote?(run: Run): string | false;
  /** What follows that table. */
  notes?(run: Run): Block[];
  /** A section of its own. */
  section?(run: Run): Block[];
}
