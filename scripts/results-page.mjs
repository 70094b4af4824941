// The tables of docs/results.md. Each stands between `<!-- name -->` and `<!-- end -->`, and is made from the logs.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { compareRuns } from "../dist/analysis/compare/comparison.js";
import { summarize } from "../dist/analysis/summary/summary.js";
import { loadLog } from "../dist/analysis/trials/run-log.js";
import { groupBy, sum } from "../dist/base/lists.js";
import { figure, points } from "../dist/report/page/figures.js";

const OUTCOME_COLUMNS = {
  success: "Steps right",
  wrong_value: "Wrong value",
  format_error: "Format",
  tool_error: "Tool",
};

const row = (cells) => `| ${cells.join(" | ")} |`;
const sizeOf = ({ model }) => model.split(":")[1].toUpperCase();
const millionsOf = ({ log }) => {
  const size = sizeOf({ model: log.header.model.name });
  return Number.parseFloat(size) * (size.endsWith("B") ? 1000 : 1);
};
const setUpOf = ({ mitigation, hard }) => (hard ? "hard" : mitigation === "none" ? "baseline" : `\`${mitigation}\``);
const tokensOf = (cost) => figure(cost.promptTokens + cost.outputTokens);

/** Of the steps that the model did, those with this outcome. */
export const stepsWith = ({ steps }, outcome) => sum(steps, (step) => (step.byCode ? 0 : step[outcome]));

/** Its cells are Markdown. The reports' own writer takes plain text, and would escape these links. */
function table(textColumns, numberColumns, rows) {
  const rule = [...textColumns.map(() => "---"), ...numberColumns.map(() => "--:")];
  return [[...textColumns, ...numberColumns], rule, ...rows].map(row).join("\n");
}

function runsTable(runs) {
  const rows = runs
    .toSorted((a, b) => millionsOf(b) - millionsOf(a))
    .map(({ path, log }) => {
      const summary = summarize(log);
      const { run, endToEnd, cost } = summary;
      return [
        sizeOf(run),
        `[${setUpOf(run)}](../runs/published/${basename(path)})`,
        `${endToEnd.passed} of ${endToEnd.total}`,
        ...Object.keys(OUTCOME_COLUMNS).map((outcome) => stepsWith(summary, outcome)),
        cost.calls,
        tokensOf(cost),
      ];
    });
  return table(["Model", "Run"], ["Passed", ...Object.values(OUTCOME_COLUMNS), "Calls", "Tokens"], rows);
}

/** Each model's first run is its baseline, and its other runs are tested as one family. */
function effectsTable(runs) {
  const byModel = [...groupBy(runs, ({ log }) => log.header.model.name).values()];
  const rows = byModel
    .filter(({ length }) => length > 1)
    .sort(([a], [b]) => millionsOf(b) - millionsOf(a))
    .flatMap((group) => {
      const comparison = compareRuns(group.map(({ log }) => log));
      return comparison.pairs.map(({ shifts, stepsRight }, index) => {
        const { run } = comparison.runs[index + 1];
        const change = `${points(stepsRight.difference)} (${stepsRight.interval.map(points).join(" to ")})`;
        return [sizeOf(run), setUpOf(run), stepsRight.verdict, change, shifts.fixed, shifts.broke, shifts.hid];
      });
    });
  return table(["Model", "Run", "On steps right"], ["Points (95% interval)", "Fixed", "Broke", "Hid"], rows);
}

function mixesTable(folder) {
  const rows = readdirSync(folder)
    .filter((name) => name.includes("+"))
    .map((name) => summarize(loadLog(join(folder, name))))
    .map(({ run, endToEnd, cost }) => [
      setUpOf(run),
      `${endToEnd.passed} of ${endToEnd.total}`,
      endToEnd.silent,
      tokensOf(cost),
    ]);
  return table(["Mix"], ["Passed", "Silent failures", "Tokens"], rows);
}

/** `runs` are those of the study in `folder`, in the order of its cells. */
export function withTables(page, folder, runs) {
  const tables = { runs: runsTable(runs), effects: effectsTable(runs), mixes: mixesTable(join(folder, "seed-7")) };
  return page.replace(
    /<!-- (\w+) -->\n.*?<!-- end -->/gs,
    (_all, name) => `<!-- ${name} -->\n\n${tables[name]}\n\n<!-- end -->`,
  );
}
