import { figure, percent } from "../page/figures.js";
import { code, heading, paragraph, table } from "../page/page.js";
import type { MitigationReport } from "./report.js";

export const lessons: MitigationReport = {
  needsBaseline: true,
  section({ summary: { lessons: found } }) {
    if (!found?.patterns.length) return [];
    return [
      heading(2, "Lessons"),
      paragraph(
        `Mistakes that a lesson names: ${figure(found.repeatsBefore, 2)} a document in the runs that taught them, and ${figure(found.repeatsAfter, 2)} here.`,
        `Other mistakes, old or new: ${figure(found.otherFailures, 2)} a document here.`,
        "A failed step counts once for each kind of mistake in it.",
        "Lessons are picked for being frequent, so some fall is to be expected by chance. A comparison with a baseline on these documents is the fair test.",
      ),
      table(
        ["Step", "Pattern", ">Before", ">After"],
        found.patterns.map((row) => [code(row.step), code(row.pattern), percent(row.before), percent(row.after)]),
      ),
    ];
  },
};
