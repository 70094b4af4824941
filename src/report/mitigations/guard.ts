import { rateInFull } from "../figures.js";
import { list } from "../page.js";
import type { MitigationReport } from "./report.js";

export const guard: MitigationReport = {
  notes({ summary: { guard: found } }) {
    if (!found) return [];
    return [
      list([
        `The guard caught wrong answers: ${rateInFull(found.recall)}.`,
        `It refused right answers: ${rateInFull(found.falseFlags)}.`,
      ]),
    ];
  },
};
