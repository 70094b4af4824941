import type { Gate } from "../../analysis/compare/gate.js";
import type { FileKind } from "../../base/own-files.js";
import { oneLine, plural } from "../../base/words.js";
import { figure, percent, pValue, runLabel, someIds } from "../page/figures.js";
import { code, heading, type Page, paragraph, plain, strong, t, table } from "../page/page.js";
import { cautions } from "../run/run-headline.js";
import { changesBlocks, changeText } from "./changes-section.js";
import { RUN_COLUMNS, runCells } from "./run-table.js";
import { differenceText } from "./verdict-words.js";

const UNBLAMED = "(no proven blame)";

function verdictWords({ verdict, margin, interval, unresolved, documents, documentsNeeded }: Gate): string {
  const points = `${Number((margin * 100).toPrecision(12))} points`;
  const takes =
    documentsNeeded === null ? "" : ` At these rates it takes about ${plural(documentsNeeded, "document")} to tell.`;
  const [lower, upper] = interval ?? [-1, 1];
  // The interval is at 95% and a failure needs 99%, so the interval can lie below zero without one.
  const evidence =
    upper < 0
      ? "the candidate looks worse, though not at the 1% level that a regression needs"
      : "no regression is shown";
  const doubt =
    lower > -margin
      ? `The unresolved documents could hide a drop of ${points}`
      : `A drop of ${points} is not ruled out`;
  return {
    regressed: "Regressed: the candidate loses more documents than chance explains.",
    passed: `Passed: a drop of ${points} or more is ruled out.`,
    inconclusive: `Inconclusive: ${evidence}. ${doubt}.${takes}`,
    undecided: `Undecided: the candidate is measured worse by more than the margin of ${points}, though not at the 1% level that a regression needs.${takes}`,
    incomplete: `No verdict: ${figure(unresolved)} of ${plural(unresolved + documents, "document")} are unresolved, a tenth or more. Resume the runs.`,
  }[verdict];
}

function statistics(gate: Gate): string {
  const { documents, wins, losses, unresolved, unshared } = gate;
  const apart = unshared > 0 ? ` This leaves out ${plural(unshared, "document")} that only one of the runs has.` : "";
  const left =
    unresolved > 0 ? ` ${figure(unresolved)} more are unresolved, and are scored against either verdict.` : "";
  return `Of ${plural(documents, "paired document")} the candidate does better on ${figure(wins)} and worse on ${figure(losses)}: ${differenceText(gate)}; one-sided exact test, ${pValue(gate.pValue ?? 1)}.${left}${apart}`;
}

function floorWords({ minRate, runs: [, { endToEnd }] }: Gate): string | undefined {
  if (!minRate) return undefined;
  const rate = `The candidate's rate, ${percent(endToEnd.rate)},`;
  const floor = `the floor of ${percent(minRate.floor)}`;
  return {
    below: `${rate} is below ${floor}.`,
    met: `${rate} meets ${floor}, but its lower limit of ${percent(endToEnd.atLeast)} does not: more documents would settle it.`,
    shown: `${rate} is shown to reach ${floor} (lower limit ${percent(endToEnd.atLeast)}).`,
  }[minRate.status];
}

/** Each step that lost a document which the baseline passed, or that broke more answers than it fixed. The worst is first. */
function setbacks({ flipped, steps }: Gate) {
  const lost = flipped.filter(({ change }) => change === "worse");
  const blamedOn = (name: string): string[] =>
    lost.filter(({ blamed }) => (blamed ?? UNBLAMED) === name).map(({ id, document }) => id ?? String(document));
  const others = ["unlabelled", UNBLAMED].filter((name) => steps.every((step) => step.name !== name));
  return [...steps, ...others.map((name) => ({ name, fixed: 0, broke: 0 }))]
    .map((step) => ({ ...step, documents: blamedOn(step.name) }))
    .filter(({ documents, fixed, broke }) => documents.length > 0 || broke > fixed)
    .sort((a, b) => b.documents.length - a.documents.length || b.broke - b.fixed - (a.broke - a.fixed));
}

function setbackLines(gate: Gate): string[] {
  return setbacks(gate).map(({ name, documents, fixed, broke }) => {
    const lost = documents.length > 0 ? `lost ${plural(documents.length, "document")} (${someIds(documents)}); ` : "";
    return `${name}: ${lost}${plural(broke, "answer")} became wrong, and ${figure(fixed)} right`;
  });
}

export function gateReport(gate: Gate): Page {
  const status = gate.failed ? "failed" : gate.verdict;
  const rows = gate.runs.map((summary, index) => [
    t`${strong(index === 0 ? "baseline" : "candidate")}: ${runLabel(summary.run)}`,
    ...runCells({ summary }),
  ]);
  const worse = setbacks(gate).map(({ name, documents, fixed, broke }) => [
    code(name),
    ...[documents.length, broke, fixed].map((n) => figure(n)),
    someIds(documents),
  ]);
  return [
    heading(2, `chaingrade gate: ${status}`),
    ...cautions(gate.runs.map(({ run }) => run)),
    paragraph(strong(verdictWords(gate)), floorWords(gate)),
    paragraph(gate.documents > 0 && statistics(gate)),
    ...changesBlocks(gate.changes),
    table(["Worse at", ">Documents newly lost", ">Became wrong", ">Became right", "Which documents"], worse),
    table(["Run", ...RUN_COLUMNS], rows),
  ];
}

type CaseStatus = "pass" | "failure" | "skipped" | "error";

export const GATE_JUNIT: FileKind = {
  name: "a JUnit file of chaingrade gate",
  fix: "Give --junit a file of its own.",
  recognizes: (start) => /^<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite name="chaingrade gate/.test(start),
};

/** A test case for the regression, and one for `--min-rate`. A failure goes with exit 1, and an error with exit 3. */
export function gateJunit(gate: Gate): string {
  const open: CaseStatus = gate.strict ? "failure" : "skipped";
  const statuses = {
    passed: "pass",
    shown: "pass",
    regressed: "failure",
    below: "failure",
    inconclusive: open,
    undecided: gate.failed ? "failure" : "error",
    met: open,
    incomplete: "error",
  } as const;
  const worse = setbackLines(gate);
  const cases = [
    {
      name: "no regression",
      status: statuses[gate.verdict],
      message: `${verdictWords(gate)} ${statistics(gate)}${worse[0] ? ` Worst: ${worse[0]}.` : ""}`,
      details: [...gate.changes.map((one) => `Changed ${plain(changeText(one))}`), ...worse],
    },
  ];
  if (gate.minRate) {
    cases.push({
      name: "minimum rate",
      status: gate.verdict === "incomplete" ? "error" : statuses[gate.minRate.status],
      message: floorWords(gate) ?? "",
      details: [],
    });
  }
  const xml = (text: string): string => oneLine(text).replace(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const tally = (status: CaseStatus): number => cases.filter((entry) => entry.status === status).length;
  const simulated = gate.runs.some(({ run }) => run.simulated) ? " (simulated)" : "";
  const suite = xml(`chaingrade gate: ${runLabel(gate.runs[1].run)}${simulated}`);
  const totals = `tests="${cases.length}" failures="${tally("failure")}" errors="${tally("error")}"`;
  const lines = cases.map(({ name, status, message, details }) => {
    const body =
      status === "pass"
        ? `<system-out>${[message, ...details].map(xml).join("\n")}</system-out>`
        : `<${status} message="${xml(message)}">${details.map(xml).join("\n")}</${status}>`;
    return `    <testcase classname="chaingrade" name="${name}">${body}</testcase>`;
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite name="${suite}" ${totals} skipped="${tally("skipped")}">`,
    ...lines,
    "  </testsuite>",
    "</testsuites>",
    "",
  ].join("\n");
}
