// A run's like failures, each of which leads to its documents.
import { plural } from "../base/words.js";
import { blockHtml } from "../report/html/blocks.js";
import type { FailureGroup, GridRun } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import { code, counted, table } from "../report/page.js";
import type { View } from "../report/view.js";
import { OUTCOMES } from "./marks.js";

const SHOWN_AT_FIRST = 6;

/** `own` is the view of this run with no filter. */
export function groupsHtml({ groups }: GridRun, title: string, own: View): Html {
  const tableOf = (some: FailureGroup[]): Html => {
    const rows = some.map(({ step, outcome, reason, count, lost, example }) => {
      const like: View =
        outcome === "success" ? { ...own, at: step, event: "right_but_lost" } : { ...own, at: step, reason };
      return [
        counted(count, { ...like, outcome }),
        code(step),
        `${OUTCOMES[outcome].name}${reason ? ` (${reason})` : ""}`,
        counted(lost, { ...like, outcome: "blamed" }),
        example,
      ];
    });
    return blockHtml(table([">Times", "Step", "Failure", ">Lost the document", "Example"], rows));
  };
  const rest = groups.slice(SHOWN_AT_FIRST);
  return html`<h2>${title}</h2>${groups.length > 0 ? tableOf(groups.slice(0, SHOWN_AT_FIRST)) : html`<p>No step failed.</p>`}${
    rest.length > 0 && html`<details><summary>${plural(rest.length, "rarer kind")}</summary>${tableOf(rest)}</details>`
  }`;
}
