import type { Summary } from "../../analysis/summary/summary.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { plural } from "../../base/words.js";
import { blameChart, outcomesChart, passKChart, survivalChart } from "../charts/run-charts.js";
import { agentCalls, replaysWords } from "../kinds/agent-sections.js";
import { mitigationSections } from "../mitigations/index.js";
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
import { provenanceSection } from "./provenance.js";
import { REASONS_OVERLAP, reasonName, viewOfReason } from "./reasons.js";
import { headline, lostAt, outcomeTable, stepName } from "./run-headline.js";
import { setupSection } from "./setup-section.js";

/** The user's own agent or chain is named. The built-in chain goes without saying. */
function titleOf({ run }: Summary): string {
  const isBuiltIn = run.chain === "expense" && !run.agent;
  return `chaingrade: ${isBuiltIn ? "" : `${run.chain} on `}${runLabel(run)}`;
}

export function runReport(log: RunLog, summary: Summary): Page {
  const graded = summary.endToEnd.total > 0;
  return [
    heading(1, titleOf(summary)),
    ...headline(summary),
    ...when(advice(summary), paragraph(advice(summary))),
    ...summary.warnings.map(warning),
    ...(graded ? [outcomes, agentCalls, survival, blame, repeats].flatMap((section) => section(summary)) : []),
    ...infrastructure(summary),
    ...cost(summary),
    ...(graded ? [...mitigationSections({ log, summary }), ...failures(log, summary)] : []),
    ...setupSection(log),
    ...provenanceSection(log),
  ];
}

function outcomes(summary: Summary): Block[] {
  const failing = summary.steps.filter(({ reasons }) => reasons.length > 0);
  const dugOut = summary.steps.reduce((total, step) => total + step.dugOut, 0);
  const rows = failing.map((step) => [
    code(step.name),
    joined(
      step.reasons.map((mistake) => {
        const name = reasonName(mistake, step.reasons);
        return t`${code(name)} ${counted(mistake.count, viewOfReason(step.name, name))}`;
      }),
      ", ",
    ),
    step.errorSizes
      .map(({ unit, count, smallest, median, largest }) => {
        const spread =
          count > 1 ? ` (${sizeText(smallest, unit)} to ${sizeText(largest, unit)}, ${figure(count)} fields)` : "";
        return sizeText(median, unit) + spread;
      })
      .join("; "),
  ]);
  return [
    heading(2, "Outcomes by step"),
    paragraph(
      summary.run.agent
        ? "Each call is graded on what the agent asked, so one mistake is charged once. A step's outcome on a document is that of its worst call."
        : "Each step is graded on the agent's own earlier answers, so one mistake is charged once.",
      summary.steps.some(({ rated }) => rated.total < summary.endToEnd.total) &&
        "A step's rate leaves out the documents on which it has no label or was skipped.",
      "Code can see format and tool errors; it cannot see a wrong value.",
      dugOut > 0 &&
        `${plural(dugOut, "answer")} had to be dug out of prose or a code fence, which is not held against the model.`,
    ),
    outcomesChart(summary),
    outcomeTable(summary, true),
    ...summary.steps.flatMap(({ name, ungraded }) =>
      when(
        ungraded > 0,
        paragraph(
          t`At ${code(name)}, ${plural(ungraded, "answer")} had a part that could not be graded, because an earlier mistake left no truth to hold it to. Such a part passes, so this step's rate can read high.`,
        ),
      ),
    ),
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
  const clusters = (test: NonNullable<typeof clustering>): string => {
    const counts = `${figure(test.clean)} of ${plural(test.documents, "document")} had every step right, against ${figure(test.expectedClean, 1)} by chance`;
    if (test.pValue <= 0.05) {
      return `Yes, failures fall on the same documents: ${counts} (exact test, ${pValue(test.pValue)}).`;
    }
    const why =
      test.expectedClean === 0 ? " A step failed on every document, so this test could not have shown it." : "";
    return `Not shown: ${counts} (exact test, ${pValue(test.pValue)}).${why}`;
  };
  return [
    heading(2, "Survival along the chain"),
    paragraph(
      `Were the steps independent and every failure fatal, ${percent(product)} would pass: the product of the step rates. ${percent(endToEnd.rate)} did.`,
      Math.abs(gap) + healed + leaked < 1e-9
        ? "There is no gap to explain."
        : `The gap of ${points(gap)} points has three parts:`,
    ),
    ...when(Math.abs(gap) + healed + leaked >= 1e-9, list(parts)),
    ...when(
      half >= 0,
      paragraph(
        t`Half of the documents or more are lost by step ${half + 1}, ${code(summary.steps[half]?.name ?? "")}.`,
      ),
    ),
    survivalChart(summary),
    heading(3, "Do failures cluster?"),
    paragraph(clustering ? clusters(clustering) : "Not testable: fewer than two steps failed."),
  ];
}

function blame(summary: Summary): Block[] {
  const { total } = summary.endToEnd;
  const { unlabelled, unreplayed } = summary.blame;
  const blamed = summary.steps.filter((step) => step.blamed > 0).sort((a, b) => b.blamed - a.blamed);
  if (blamed.length + unlabelled === 0) {
    const why =
      unreplayed > 0 ? "No replay has named a step. Run the same command without --no-replay." : "No document failed.";
    return [heading(2, "Blame"), paragraph(why)];
  }
  return [
    heading(2, "Blame"),
    paragraph(
      summary.run.agent
        ? "Each failed document was run again, with right replies in the model's place. It is blamed on the first step whose own replies still lose it."
        : "A failed document is blamed on the first step that was stopped, or after which a perfect agent could no longer pass.",
      unlabelled > 0 &&
        t`Where the labels cannot show which step that was, the blame is ${code("unlabelled")}. Label more steps to narrow it down.`,
      "Fixing a step gains at most the documents that it lost. Where later steps failed too, it gains less.",
      blamed.some((step) => step.blamed > total - step.success) &&
        !summary.run.agent &&
        "A step can lose a document with an answer that is graded right: when a guard or verifier stops it, when a tolerance forgives it, or when an earlier mistake, such as an invented item, leaves nothing to hold it to.",
    ),
    blameChart(summary),
    table(
      ["Step", ">Lost", ">Most to gain (points)", ">No other step failed"],
      [
        ...blamed.map((step) => [
          code(step.name),
          lostAt(step),
          points(step.blamed / total),
          counted(step.soleFault, { event: "sole_fault", at: step.name }),
        ]),
        ...(unlabelled > 0
          ? [[code("unlabelled"), counted(unlabelled, { result: "unlabelled" }), points(unlabelled / total), NO_DATA]]
          : []),
      ],
    ),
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
    table(
      ["Reason", ">Documents", "Example"],
      infra.map(({ reason, count, example }) => [
        code(reason),
        counted(count, { outcome: "infra_error", reason }),
        example,
      ]),
    ),
  );
}

function cost(summary: Summary): Block[] {
  const { cost: all, steps, run } = summary;
  const row = (name: Text, part: Summary["cost"]["perSuccess"], digits = 0): Text[] => [
    name,
    ...[part?.calls, part?.promptTokens, part?.outputTokens].map((n, index) => figure(n, index === 0 ? digits : 0)),
    figure(part?.seconds, 1),
  ];
  const calls = (n: number): string => plural(n, "call");
  return [
    heading(2, "Cost"),
    table(
      ["", ">Calls", ">Prompt tokens", ">Output tokens", run.simulated ? ">Seconds (simulated)" : ">Seconds"],
      [
        ...steps.map((step) => row(stepName(step), step.cost)),
        row("All", all),
        row("Per chain", all.perDocument, 1),
        row("Per successful chain", all.perSuccess, 1),
      ],
    ),
    paragraph(
      !run.simulated && "Seconds are the server's prompt and generation time, without loading or waiting.",
      !run.agent && "The last two rows leave out calls after a document's first stop, which production would not make.",
      replaysWords(summary),
      all.perDocument && !all.perSuccess && "No chain succeeded, so a success has no price yet.",
      all.reused > 0 && `${calls(all.reused)} came from the cache, and count at their original tokens and time.`,
      all.wallTimed > 0 && `For ${calls(all.wallTimed)} the server gave no time, so wall time stands in.`,
      all.uncounted > 0 && `For ${calls(all.uncounted)} it gave no token count, so the tokens are too low.`,
      `Transport retries, which are not in these figures: ${figure(all.transportRetries)}.`,
    ),
  ];
}
