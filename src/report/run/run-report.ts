import type { Compounding } from "../../analysis/summary/compounding.js";
import type { StepSummary } from "../../analysis/summary/step-summary.js";
import { byBlame } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { hasUnratedSteps } from "../../analysis/summary/summary.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { ALPHA } from "../../stats/intervals.js";
import { blameChart, confidenceChart, outcomesChart, passKChart, survivalChart } from "../charts/run-charts.js";
import { chain } from "../kinds/chain.js";
import { kindOf } from "../kinds/index.js";
import { figure, NO_DATA, percent, points, pValue, range, runLabel, sizeText } from "../page/figures.js";
import {
  type Block,
  code,
  counted,
  heading,
  joined,
  list,
  type Page,
  paragraph,
  type Text,
  t,
  table,
  warning,
  when,
} from "../page/page.js";
import { advice } from "./advice.js";
import { failures } from "./failure-sections.js";
import { mitigationSections } from "./mitigation-sections.js";
import { provenanceSection } from "./provenance.js";
import { REASONS_OVERLAP, reasonName, reasonTable, viewOfReason } from "./reasons.js";
import { headline, lostAt, outcomeTable, replaysWords, stepName } from "./run-headline.js";
import { setupSection } from "./setup-section.js";

/** The user's own agent or chain is named. The built-in chain goes without saying. */
function titleOf({ run }: Summary): string {
  const isBuiltIn = run.chain === "expense" && kindOf(run) === chain;
  return `chaingrade: ${isBuiltIn ? "" : `${run.chain} on `}${runLabel(run)}`;
}

export function runReport(log: RunLog, summary: Summary): Page {
  const graded = summary.endToEnd.total > 0;
  const sections = [outcomes, kindOf(summary.run).sections, survival, blame, confidenceSection, repeats];
  return [
    heading(1, titleOf(summary)),
    ...headline(summary),
    paragraph(advice(summary)),
    ...summary.warnings.map(warning),
    ...(graded ? sections.flatMap((section) => section?.(summary) ?? []) : []),
    ...infrastructure(summary),
    ...cost(summary),
    ...(graded ? [...mitigationSections(log.header, summary), ...failures(log, summary)] : []),
    ...setupSection(log),
    ...provenanceSection(log),
  ];
}

function reasonsCell({ name: step, reasons }: StepSummary): Text {
  const entries = reasons.map((mistake) => {
    const name = reasonName(mistake, reasons);
    return t`${code(name)} ${counted(mistake.count, viewOfReason(step, name))}`;
  });
  return joined(entries, ", ");
}

function errorSizeText({ unit, count, smallest, median, largest }: StepSummary["errorSizes"][number]): string {
  const spread = ` (${sizeText(smallest, unit)} to ${sizeText(largest, unit)}, ${figure(count)} fields)`;
  return sizeText(median, unit) + (count > 1 ? spread : "");
}

function outcomes(summary: Summary): Block[] {
  const failing = summary.steps.filter(({ reasons }) => reasons.length > 0);
  const dugOut = sum(summary.steps, (step) => step.dugOut);
  const rows = failing.map((step) => [
    code(step.name),
    reasonsCell(step),
    step.errorSizes.map(errorSizeText).join("; "),
  ]);
  const partlyGraded = ({ name, ungraded }: StepSummary): Text | false =>
    ungraded > 0 &&
    t`At ${code(name)}, ${plural(ungraded, "answer")} had a part that could not be graded, because an earlier mistake left no truth to hold it to. Such a part passes, so this step's rate can read high.`;
  return [
    heading(2, "Outcomes by step"),
    paragraph(
      kindOf(summary.run).howGraded,
      hasUnratedSteps(summary) && "A step's rate leaves out the documents on which it has no label or was skipped.",
      "Code can see format and tool errors; it cannot see a wrong value.",
      dugOut > 0 &&
        `${plural(dugOut, "answer")} had to be dug out of prose or a code fence, which is not held against the model.`,
    ),
    outcomesChart(summary),
    outcomeTable(summary, true),
    ...summary.steps.map((step) => paragraph(partlyGraded(step))),
    ...when(rows.length > 0, paragraph(REASONS_OVERLAP), table(["Step", "Reasons", "Median error"], rows)),
  ];
}

function survival(summary: Summary): Block[] {
  const { compounding, endToEnd } = summary;
  if (!compounding) return [];
  const { product, gap, clean, healed, leaked, clustering } = compounding;
  const half = summary.steps.findIndex((step) => (step.survival.rate ?? 1) <= 0.5);
  const parts: Text[] = [
    `${points(clean - product)} from where failures fell: ${percent(clean)} of documents had every step right. Failures that share documents put this above the product.`,
    `${points(healed)} healed: a step failed, and the result was right all the same.`,
    `${points(-leaked)} leaked: every step was right, and the document still failed, through a false refusal or tolerances that add up.`,
  ];
  const hasGap = Math.abs(gap) + healed + leaked >= 1e-9;
  const halfLost = t`Half of the documents or more are lost by step ${half + 1}, ${code(summary.steps[half]?.name ?? "")}.`;
  return [
    heading(2, "Survival along the chain"),
    paragraph(
      `Were the steps independent and every failure fatal, ${percent(product)} would pass: the product of the step rates. ${percent(endToEnd.rate)} did.`,
      hasGap ? `The gap of ${points(gap)} points has three parts:` : "There is no gap to explain.",
    ),
    list(hasGap ? parts : []),
    paragraph(half >= 0 && halfLost),
    survivalChart(summary),
    heading(3, "Do failures cluster?"),
    paragraph(clusteringText(clustering)),
  ];
}

function clusteringText(test: Compounding["clustering"]): string {
  if (!test) return "Not testable: fewer than two steps failed.";
  const counts = `${figure(test.clean)} of ${plural(test.documents, "document")} had every step right, against ${figure(test.expectedClean, 1)} by chance (exact test, ${pValue(test.pValue)})`;
  if (test.pValue <= ALPHA) return `Yes, failures fall on the same documents: ${counts}.`;
  const why = test.expectedClean === 0 ? " A step failed on every document, so this test could not have shown it." : "";
  return `Not shown: ${counts}.${why}`;
}

function blame(summary: Summary): Block[] {
  const { total } = summary.endToEnd;
  const { unlabelled, unreplayed } = summary.blame;
  const blamed = byBlame(summary.steps);
  const kind = kindOf(summary.run);
  if (blamed.length + unlabelled === 0) {
    const why =
      unreplayed > 0 ? "No replay has named a step. Run the same command without --no-replay." : "No document failed.";
    return [heading(2, "Blame"), paragraph(why)];
  }
  const rows = blamed.map((step) => [
    code(step.name),
    lostAt(step),
    points(step.blamed / total),
    counted(step.soleFault, { event: "sole_fault", at: step.name }),
  ]);
  if (unlabelled > 0)
    rows.push([code("unlabelled"), counted(unlabelled, { result: "unlabelled" }), points(unlabelled / total), NO_DATA]);
  return [
    heading(2, "Blame"),
    paragraph(
      kind.howBlamed,
      unlabelled > 0 &&
        t`Where the labels cannot show which step that was, the blame is ${code("unlabelled")}. Label more steps to narrow it down.`,
      "Fixing a step gains at most the documents that it lost. Where later steps failed too, it gains less.",
      blamed.some((step) => step.blamed > total - step.success) && kind.rightButLost,
    ),
    blameChart(summary),
    table(["Step", ">Lost", ">Most to gain (points)", ">No other step failed"], rows),
  ];
}

export function confidenceSection(summary: Summary): Block[] {
  if (!summary.confidence) return [];
  const { auroc, curve } = summary.confidence;
  return [
    heading(2, "Confidence"),
    paragraph(
      `Of a right answer and a wrong one, the right one has more confidence in ${percent(auroc)} of pairs (AUROC). Chance alone gives 50%.`,
      "A threshold that is read off this chart proves nothing, since it is chosen on these documents. optimize --max-error tests one on fresh ones.",
    ),
    confidenceChart(summary, curve),
  ];
}

function repeats(summary: Summary): Block[] {
  const last = summary.passK.at(-1);
  if (!last) return [];
  return [
    heading(2, "The same document, again"),
    paragraph(
      `${percent(last.rate)} of documents passed in all ${last.k} epochs. pass^k is the chance that k tries of one document all pass.`,
    ),
    passKChart(summary),
    table(
      [">k", ">pass^k", ">95% interval"],
      summary.passK.map(({ k, rate, interval }) => [String(k), percent(rate), range(interval)]),
    ),
  ];
}

function infrastructure({ infra }: Summary): Block[] {
  return when(
    infra.length > 0,
    heading(2, "Infrastructure errors"),
    paragraph("These are not the model's doing, and are in no rate. The same command again retries their documents."),
    reasonTable(infra, (reason) => ({ outcome: "infra_error", reason })),
  );
}

function cost(summary: Summary): Block[] {
  const { cost: all, steps, run } = summary;
  const row = (name: Text, part: Summary["cost"]["perSuccess"], digits = 0): Text[] => [
    name,
    ...[part?.calls, part?.promptTokens, part?.outputTokens].map((n, index) => figure(n, index === 0 ? digits : 0)),
    figure(part?.seconds, 1),
  ];
  const rows = [
    ...steps.map((step) => row(stepName(step), step.cost)),
    row("All", all),
    row("Per chain", all.perDocument, 1),
    row("Per successful chain", all.perSuccess, 1),
  ];
  const calls = (n: number): string => plural(n, "call");
  return [
    heading(2, "Cost"),
    table(
      ["", ">Calls", ">Prompt tokens", ">Output tokens", run.simulated ? ">Seconds (simulated)" : ">Seconds"],
      rows,
    ),
    paragraph(
      !run.simulated && "Seconds are the server's prompt and generation time, without loading or waiting.",
      kindOf(run).costNote,
      replaysWords(summary),
      all.perDocument && !all.perSuccess && "No chain succeeded, so a success has no price yet.",
      all.reused > 0 && `${calls(all.reused)} came from the cache, and count at their original tokens and time.`,
      all.wallTimed > 0 && `For ${calls(all.wallTimed)} the server gave no time, so wall time stands in.`,
      all.uncounted > 0 && `For ${calls(all.uncounted)} it gave no token count, so the tokens are too low.`,
      `Transport retries, which are not in these figures: ${figure(all.transportRetries)}.`,
    ),
  ];
}
