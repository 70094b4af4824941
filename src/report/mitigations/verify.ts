import { figure, rateInFull } from "../figures.js";
import { heading, list } from "../page.js";
import type { MitigationReport } from "./report.js";

export const verify: MitigationReport = {
  tableNote: ({ log }) => !log.header.mitigations.retry && "The retry row is the code checks that verify runs first.",
  section({ summary: { verifier: found } }) {
    if (!found) return [];
    const { passed, unreadable, unchecked } = found.wentThrough;
    return [
      heading(2, "The verifier"),
      list([
        `Recall, the wrong answers that it failed: ${rateInFull(found.recall)}.`,
        `False flags, the right answers that it failed: ${rateInFull(found.falseFlags)}.`,
        `Unreadable verdicts, which keep the answer and are no pass: ${figure(found.unreadable)} of ${figure(found.verdicts)}.`,
        `Wrong answers that went through: ${figure(passed + unreadable + unchecked)} (${figure(passed)} passed, ${figure(unreadable)} with an unreadable verdict, ${figure(unchecked)} on a last attempt, which is not verified).`,
        `Right answers that it turned wrong: ${figure(found.turnedWrong)}.`,
      ]),
    ];
  },
};
