import type { ExplorerData, GridRow } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import { outcomesIn } from "./marks.js";
import type { Side, View } from "./view.js";

type Results = GridRow["result"][];
const failed = (results: Results): boolean => results.includes("silent") || results.includes("visible");

const BY_RESULT: Record<string, { name: string; holds(results: Results): boolean }> = {
  flipped: { name: "flipped between the runs", holds: (results) => results.includes("passed") && failed(results) },
  passed: { name: "passed", holds: (results) => results.includes("passed") },
  failed: { name: "failed", holds: failed },
  silent: { name: "failed silently", holds: (results) => results.includes("silent") },
  stopped: { name: "were stopped", holds: (results) => results.includes("visible") },
  unresolved: { name: "are unresolved", holds: (results) => results.includes("unresolved") },
};

/** Whether the filters let a try through, in either run. A step without an outcome asks for any failure there. */
export function matches(sides: readonly Side[], { result = "", outcome, at }: View): boolean {
  const hasCell = ({ run, row }: Side): boolean =>
    row.cells.some((cell, index) => {
      if (at !== undefined && run.steps[index] !== at) return false;
      if (outcome === "blamed") return row.blame === index;
      return outcome === undefined
        ? !["success", "unlabelled", "skipped"].includes(cell.outcome)
        : cell.outcome === outcome;
    });
  const byResult = Object.hasOwn(BY_RESULT, result) ? BY_RESULT[result] : undefined;
  return (
    (byResult?.holds(sides.map(({ row }) => row.result)) ?? true) &&
    ((outcome ?? at) === undefined || sides.some(hasCell))
  );
}

function select(name: keyof View, label: string, chosen: string | undefined, options: string[][]): Html {
  const entries = options.map(
    ([value, text]) => html`<option value="${value}"${value === chosen && html` selected`}>${text}</option>`,
  );
  return html`<label><span class="caption">${label}</span><select name="${name}">${entries}</select></label>`;
}

export function filterControls(view: View, data: ExplorerData, [first = 0, second]: number[], steps: string[]): Html {
  const { runs } = data;
  const named = (index: number): string[] => [String(index + 1), runs[index]?.name ?? ""];
  const partners = runs[first]?.partners ?? [];
  const results = Object.entries(BY_RESULT).filter(([key]) => key !== "flipped" || second !== undefined);
  return html`${[
    runs.length > 1 && select("run", "Run", String(first + 1), [...runs.keys()].map(named)),
    partners.length > 0 &&
      select("beside", "Beside", String((second ?? -1) + 1), [["0", "nothing"], ...partners.map(named)]),
    select("result", "Documents that", view.result, [
      ["", "had any result"],
      ...results.map(([key, { name }]) => [key, name]),
    ]),
    select("outcome", "With outcome", view.outcome, [
      ["", view.at ? "any failure" : "any"],
      ...outcomesIn(data).map(([key, { name }]) => [key, name]),
      ["blamed", "lost the document"],
    ]),
    select("at", "At step", view.at, [["", "any"], ...steps.map((step) => [step, step])]),
  ]}`;
}
