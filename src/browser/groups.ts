// A run's failures, grouped by step and reason. Each group links to its documents.
import { plural } from "../base/words.js";
import { blockHtml } from "../report/html/blocks.js";
import type { FailureGroup, GridRun } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import { code, counted, table } from "../report/page/page.js";
import type { View } from "../report/page/view.js";
import { REASONS_OVERLAP, reasonName, viewOfReason } from "../report/run/reasons.js";
import { OUTCOME_MARKS } from "./marks.js";

const SHOWN_AT_FIRST = 6;

function viewOfGroup({ step, outcome, reason }: FailureGroup, groups: readonly FailureGroup[]): View {
  if (reason === undefined)
    return { at: step, event: outcome === "success" ? "right_but_lost" : "unlabelled_but_lost" };
  const others = groups.flatMap((other) =>
    other.step === step && other.reason ? { outcome: other.outcome, reason: other.reason } : [],
  );
  return viewOfReason(step, reasonName({ outcome, reason }, others));
}

/** `own` is the view of this run with no filter. */
export function groupsHtml({ groups }: GridRun, title: string, own: View): Html {
  const tableOf = (some: FailureGroup[]): Html => {
    const rows = some.map((group) => {
      const { step, outcome, reason, count, lost, example } = group;
      const like = { ...own, ...viewOfGroup(group, groups) };
      return [
        counted(count, like),
        code(step),
        `${OUTCOME_MARKS[outcome].name}${reason ? ` (${reason})` : ", but lost the document"}`,
        counted(lost, { ...like, outcome: "blamed" }),
        example,
      ];
    });
    return blockHtml(table([">Times", "Step", "Failure", ">Lost the document", "Example"], rows));
  };
  const rest = groups.slice(SHOWN_AT_FIRST);
  if (groups.length === 0) return html`<h2>${title}</h2><p>No step failed.</p>`;
  return html`<h2>${title}</h2><p>${REASONS_OVERLAP}</p>${tableOf(groups.slice(0, SHOWN_AT_FIRST))}${
    rest.length > 0 && html`<details><summary>${plural(rest.length, "rarer kind")}</summary>${tableOf(rest)}</details>`
  }`;
}
