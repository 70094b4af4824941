import { rateInFull } from "../page/figures.js";
import { counted, list, t } from "../page/page.js";
import type { MitigationReport } from "./report.js";

export const guard: MitigationReport = {
  notes({ summary: { guard: found } }) {
    if (!found) return [];
    return [
      list([
        t`The guard caught wrong answers: ${counted(found.recall.count, { event: "guard.caught" }, rateInFull(found.recall))}.`,
        t`It refused right answers: ${counted(found.falseFlags.count, { event: "guard.false_flag" }, rateInFull(found.falseFlags))}.`,
      ]),
    ];
  },
};
