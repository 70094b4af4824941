import type { AuditSummary, JudgeSummary } from "../analysis/summary/audit-summary.js";
import type { RunLog } from "../analysis/trials/run-log.js";
import { sentences } from "../analysis/wording.js";
import { plural } from "../base/words.js";
import { ALPHA } from "../stats/intervals.js";
import { intervalRows } from "./charts/comparison-charts.js";
import { costText, figure, NO_DATA, percent, points, pValue, range, rateInFull } from "./page/figures.js";
import { type Block, heading, list, type Page, paragraph, strong, table, warning, when } from "./page/page.js";
import { provenanceSection } from "./run/provenance.js";
import { cautions } from "./run/run-headline.js";

const errorName = (error: string): string => error.replace("one_dollar", "one dollar (or unit)").replaceAll("_", " ");

function nameOf({ model, role }: JudgeSummary, { verifiers }: AuditSummary): string {
  return verifiers.length > 1 && role === "self" ? `${model} (self)` : model;
}

function verdictOn(judge: JudgeSummary, name: string): Block[] {
  const { verdicts, unreadable, recall, falseFlags, changed } = judge;
  if (judge.pValue === null) {
    return [paragraph(strong(`${name} has not finished a document, so there is no verdict on it.`))];
  }
  const failed = recall.count + falseFlags.count;
  const [habit] = sentences(
    unreadable === verdicts && "None of its verdicts could be read.",
    failed === 0 && "It failed no answer at all.",
    failed === verdicts && "It failed every answer.",
  );
  const lead = {
    better_than_chance: `${name} tells wrong answers from right ones better than chance.`,
    no_better_than_chance: `${name} does no better than chance as a verifier, on these answers.`,
    inconclusive: `Inconclusive: ${name} did well, but on too few answers to rule out luck. Raise --docs.`,
  }[judge.verdict];
  return [
    paragraph(strong(lead), habit, `Exact test within each step, ${pValue(judge.pValue)}.`),
    list([
      `Recall, the wrong answers that it failed: ${rateInFull(recall)}.`,
      `False flags, the right answers that it failed: ${rateInFull(falseFlags)}.`,
      `Verdicts that changed when it was asked again: ${rateInFull(changed)}.`,
      `Unreadable verdicts, which fail nothing: ${figure(unreadable)} of ${figure(verdicts)}.`,
    ]),
  ];
}

/** What `audit` prints, and what its report opens with. */
export function auditSummary(summary: AuditSummary): Block[] {
  const { run, documents, verifiers, otherVersusSelf: gap, cost } = summary;
  const columns = verifiers.flatMap((judge) => [`>Failed by ${nameOf(judge, summary)}`, ">95% interval"]);
  const cells = (rate: JudgeSummary["recall"] | undefined): string[] =>
    rate ? [`${rate.count}/${rate.total}, ${percent(rate.rate)}`, range(rate.interval)] : [NO_DATA, NO_DATA];
  const rows = (verifiers[0]?.byError ?? []).map(({ error }) => [
    errorName(error),
    ...verifiers.flatMap(({ byError }) => cells(byError.find((own) => own.error === error))),
  ]);
  const rightAnswers = ["none (right answer)", ...verifiers.flatMap(({ falseFlags }) => cells(falseFlags))];
  const versus =
    gap &&
    `${verifiers[1]?.model} gives ${points(gap.difference)} points of right verdicts against self-verification (sign-flip test over documents, ${pValue(gap.pValue)}): ${gap.pValue > ALPHA ? "inconclusive" : gap.difference > 0 ? "better" : "worse"}.`;
  return [
    ...cautions([run]),
    ...verifiers.flatMap((judge) => verdictOn(judge, nameOf(judge, summary))),
    paragraph(versus),
    ...when(rows.length > 0, table(["Error", ...columns], [rightAnswers, ...rows])),
    warning(
      documents.graded < documents.planned &&
        `Incomplete: ${figure(documents.graded)} of ${plural(documents.planned, "document")} done; ${figure(documents.infra)} unresolved after infrastructure errors.`,
    ),
    paragraph(`${costText(cost, cost.reused)} of ${run.simulated ? "simulated" : "model"} time.`),
  ];
}

export function auditReport(log: RunLog, summary: AuditSummary): Page {
  const { run, documents, verifiers } = summary;
  const rows = verifiers.flatMap((judge) => {
    const series = nameOf(judge, summary);
    return [
      { name: "none (false flags)", series, ...judge.falseFlags },
      ...judge.byError.map((rate) => ({ name: errorName(rate.error), series, ...rate })),
    ];
  });
  const subtitle = `${verifiers.map(({ model }) => model).join(" and ")} · ${plural(documents.graded, "document")} · 95% intervals`;
  const caption = { title: "What the verifier catches, by size and kind of error", subtitle, simulated: run.simulated };
  return [
    heading(1, `chaingrade: audit of ${verifiers.map(({ model }) => model).join(" and ")}`),
    ...auditSummary(summary),
    ...summary.warnings.map(warning),
    ...when(documents.graded > 0, intervalRows("recall", caption, rows, "Share of answers that it failed")),
    paragraph(
      "Each wrong answer is a perfect agent's with one change that code could not catch. A model's own mistakes can be easier or harder to see.",
    ),
    ...provenanceSection(log),
  ];
}
