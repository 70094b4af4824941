import type { Pair } from "../analysis/comparison.js";
import { isComplete, type Summary } from "../analysis/summary.js";
import { count } from "../base/lists.js";
import { listed, plural } from "../base/words.js";
import { clopperPearson } from "../stats/intervals.js";
import { type Lane, raceChart } from "./charts/race-chart.js";
import { figure, percent, range } from "./figures.js";
import {
  type Block,
  code,
  counted,
  heading,
  linked,
  type Page,
  paragraph,
  plain,
  strong,
  type Text,
  t,
  table,
  verbatim,
  warning,
  when,
} from "./page.js";
import { cautions, lostAt } from "./run-headline.js";
import { RUN_COLUMNS, runCells, runNotes } from "./run-table.js";
import { verdictBlocks } from "./verdict-words.js";
import { viewOfRuns } from "./view.js";

interface Entrant {
  keys: { model?: string; mitigation?: string; examples?: number; instructions?: string };
  tried: number;
  losses: number;
  endings: Lane["endings"];
  calls: number;
  seconds: number;
  isMended?: boolean;
}

export interface OptimizeFacts {
  result: { search: { calls: number; seconds: number }; confirmed: Summary; baseline: Summary; reached: boolean };
  races: readonly { name: string; documents: number; entrants: readonly Entrant[]; winner: Entrant }[];
  /** The confirmed run against the bare chain. */
  pair: Pair;
  target: number;
  countSlips: boolean;
  warnings: readonly string[];
  applyCommand: string;
}

function optionText(
  { keys: { model, mitigation = "none", examples, instructions }, isMended }: Entrant,
  hasSeveral: boolean,
): Text {
  const notes = [
    hasSeveral && model,
    examples && `${plural(examples, "example")}${isMended ? ", with its own mistakes" : ""}`,
    instructions !== undefined && "other instructions",
  ].filter(Boolean);
  return t`${code(mitigation)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

const hasSeveralModels = ({ races }: OptimizeFacts): boolean =>
  new Set(races.flatMap(({ entrants }) => entrants.flatMap(({ keys }) => keys.model ?? []))).size > 1;

function lead({ result: { confirmed, reached }, target, countSlips }: OptimizeFacts): Block[] {
  const { passed, silent, total, rate, interval, atLeast } = confirmed.endToEnd;
  if (total === 0) return [paragraph(strong("The set-up is found, but no fresh document has been graded yet."))];
  const byCode = confirmed.steps.filter((step) => step.byCode).map(({ name }) => name);
  const [costliest] = confirmed.steps.filter(({ blamed }) => blamed > 0).sort((a, b) => b.blamed - a.blamed);
  const answered = passed + silent;
  const { graded, planned } = confirmed.documents;
  return [
    ...when(
      graded < planned,
      warning(
        `Not confirmed yet: only ${figure(graded)} of ${plural(planned, "fresh document")} are graded, and the lower limit counts the others as failures. The same command goes on.`,
      ),
    ),
    paragraph(
      t`${counted(passed, { result: "passed" }, strong(`${figure(passed)} of ${plural(total, "fresh document")} passed: ${percent(rate)}`))} (95% interval ${range(interval)}).`,
      `The target of ${percent(target)} is ${reached ? "reached" : "not shown"}: the exact lower limit of the rate, which alone decides that, is ${percent(atLeast)}.`,
      byCode.length > 0 && `Code does ${listed(byCode)}.`,
    ),
    paragraph(
      answered > 0 &&
        t`Of ${plural(answered, "answered document")}, ${counted(silent, { result: "silent" })} failed silently. The rate of silent failures is at most ${percent(clopperPearson(silent, answered)?.[1])}.`,
      !reached &&
        costliest &&
        t`${code(costliest.name)} still loses the most: ${lostAt(costliest, plural(costliest.blamed, "document"))}. Read those with trace. Then give it candidates, a split or other --instructions, or add a larger model. If it only just missed, search again with ${countSlips ? "" : "--count-slips and "}a larger --tune.`,
    ),
  ];
}

function overview(facts: OptimizeFacts): Block[] {
  const {
    result: { confirmed, baseline },
    races,
    warnings,
  } = facts;
  const runs = [
    { name: "optimized", summary: confirmed, view: viewOfRuns(0) },
    { name: "bare", summary: baseline, view: viewOfRuns(1) },
  ];
  const rows = races.map(({ name, documents, entrants, winner }, index) => [
    code(name),
    optionText(winner, hasSeveralModels(facts)),
    figure(entrants.filter(({ tried }) => tried > 0).length),
    `${winner.losses}/${documents}`,
    lostAt({ name, blamed: confirmed.steps[index]?.blamed ?? 0 }),
  ]);
  return [
    ...cautions([confirmed.run]),
    ...lead(facts),
    ...warnings.map(warning),
    table(["Step", "Gets", ">Options tried", ">Lost in the search", ">Lost when confirmed"], rows),
    table(
      ["Run", ...RUN_COLUMNS],
      runs.map((run) => [linked(run.name, run.view), ...runCells(run)]),
    ),
    ...runNotes(runs),
  ];
}

function howToApply({ result: { search, confirmed }, applyCommand }: OptimizeFacts): Block[] {
  return [
    paragraph(
      `The search took ${plural(search.calls, "call")} and ${figure(search.seconds)} s of ${confirmed.run.simulated ? "simulated" : "model"} time. ${isComplete(confirmed) ? "To" : "Once it is confirmed, to"} run this set-up on new documents:`,
    ),
    verbatim(applyCommand),
  ];
}

const againstBare = ({ pair }: OptimizeFacts): Block[] => verdictBlocks(pair, "bare", "optimized", viewOfRuns(1, 0));

/** What `optimize` prints. Two rates side by side read as a gain, so the verdict on them follows. */
export function optimizeSummary(facts: OptimizeFacts): Block[] {
  return [...overview(facts), ...againstBare(facts), ...howToApply(facts)];
}

export function optimizeReport(facts: OptimizeFacts): Page {
  const charts = facts.races.flatMap(({ name, entrants, winner, documents }, index) => {
    const lanes = entrants
      .filter(({ tried }) => tried > 0)
      .map((entrant) => ({
        option: `${plain(optionText(entrant, hasSeveralModels(facts)))}${entrant === winner ? ": wins" : ""}`,
        endings: entrant.endings,
      }));
    return when(
      lanes.length > 1,
      raceChart(`race-${index + 1}`, name, lanes, documents, facts.result.confirmed.run.simulated),
    );
  });
  const sections = facts.races.flatMap(({ name, entrants, winner }) => {
    const tried = entrants.filter((entrant) => entrant.tried > 0);
    const rows = tried.map((entrant) => [
      t`${optionText(entrant, hasSeveralModels(facts))}${entrant === winner ? t` ${strong("wins")}` : ""}`,
      ...[entrant.tried, entrant.losses].map((n) => figure(n)),
      ...(facts.countSlips ? [figure(count(entrant.endings.values(), (ending) => ending === "slipped"))] : []),
      figure(entrant.calls),
      figure(entrant.seconds / entrant.tried, 1),
    ]);
    return [
      heading(3, code(name)),
      table(
        ["Option", ">Documents", ">Lost", ...(facts.countSlips ? [">Slips"] : []), ">Calls", ">Seconds a document"],
        rows,
      ),
      ...when(
        tried.length < entrants.length,
        paragraph(`${plural(entrants.length - tried.length, "dearer option")} could not have won.`),
      ),
    ];
  });
  return [
    heading(1, `chaingrade: optimize ${facts.result.confirmed.run.chain}`),
    ...overview(facts),
    ...howToApply(facts),
    heading(2, "Against the bare chain"),
    ...againstBare(facts),
    heading(2, "Each step's race"),
    paragraph(
      `The option that loses the fewest documents wins, and of equals ${facts.countSlips ? "the one with the fewest harmless slips, and then " : ""}the cheapest. An option is dropped once it cannot win.`,
      "The winner was chosen on these documents, so its losses here read low. Go by the confirmed rate.",
    ),
    ...charts,
    ...sections,
  ];
}
