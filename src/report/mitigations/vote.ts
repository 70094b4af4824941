import { rateInFull } from "../page/figures.js";
import { paragraph } from "../page/page.js";
import type { MitigationReport } from "./report.js";

export const vote: MitigationReport = {
  notes({ summary: { wrongVotesAgree } }) {
    if (!wrongVotesAgree) return [];
    return [
      paragraph(
        `Where the first two votes were both wrong, they agreed in ${rateInFull(wrongVotesAgree)}. The more they agree, the less a vote can help.`,
      ),
    ];
  },
};
