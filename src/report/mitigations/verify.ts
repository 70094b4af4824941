import { figure, rateInFull } from "../page/figures.js";
import { counted, heading, list, t } from "../page/page.js";
import type { MitigationReport } from "./report.js";

export const verify: MitigationReport = {
  tableNote: ({ log }) => !log.header.mitigations.retry && "The retry row is the code checks that verify runs first.",
  section({ summary: { verifier: found } }) {
    if (!found) return [];
    const { passed, unreadable, unchecked } = found.wentThrough;
    return [
      heading(2, "The verifier"),
      list([
        t`Recall, the wrong answers that it failed: ${counted(found.recall.count, { event: "verify.caught" }, rateInFull(found.recall))}.`,
        t`False flags, the right answers that it failed: ${counted(found.falseFlags.count, { event: "verify.false_flag" }, rateInFull(found.falseFlags))}.`,
        t`Unreadable verdicts, which keep the answer and are no pass: ${counted(found.unreadable, { event: "verify.unreadable" })} of ${figure(found.verdicts)}.`,
        t`Wrong answers that went through: ${counted(passed + unreadable + unchecked, { event: "verify.missed" })} (${figure(passed)} passed, ${figure(unreadable)} with an unreadable verdict, ${figure(unchecked)} on a last attempt, which is not verified).`,
        t`Right answers that it turned wrong: ${counted(found.turnedWrong, { event: "verify.turned_wrong" })}.`,
      ]),
    ];
  },
};
