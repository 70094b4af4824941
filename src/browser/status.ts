// The line over the grid: how many documents match, and where none do, which filter is in the way.
import { count, sum } from "../base/lists.js";
import { plural } from "../base/words.js";
import { type Html, html } from "../report/html/markup.js";
import { figure } from "../report/page/figures.js";
import { FILTER_KEYS, linkTo, type View } from "../report/page/view.js";
import { filterText, type Options } from "./filters.js";
import { type Match, matching } from "./matching.js";
import { LETTERS, type Side } from "./runs.js";

/** All that a view shows, apart from its open cell. */
export interface Listing {
  view: View;
  runs: Side["run"][];
  options: Options;
  tries: Side[][];
  matches: Match[];
  /** The parts of the address that these runs do not offer. */
  unknown: string[];
}

export function statusHtml({ view, runs, options, tries, matches }: Listing, limit: number): Html {
  const hasEpochs = runs.some(({ epochs }) => epochs > 1);
  const unit = (n: number): string => (hasEpochs ? plural(n, "try", "tries") : plural(n, "document"));
  const hits = sum(matches, (match) => match.hits.length);
  const events = matches.flatMap((match) =>
    match.hits.flatMap(({ side, index }) => side.row.cells[index]?.events ?? []),
  );
  const times = count(events, (event) => event === view.event);
  // A report counts an agent's calls, of which one step can make several.
  const calls = times > hits ? `${plural(times, "matching call")} in ` : "";
  const cells = hits > 0 ? `, with ${calls}${plural(hits, calls ? "step" : "matching step")}` : "";
  const shown = matches.length > limit ? `; the first ${figure(limit)} are shown` : "";
  const key = runs.length > 1 && runs.map(({ name }, index) => ` ${LETTERS[index]} is ${name}.`);
  const hints = FILTER_KEYS.filter((filter) => matches.length === 0 && view[filter] !== undefined).map((filter) => {
    const wider = { ...view, [filter]: undefined };
    const { length } = matching(tries, runs, wider);
    return (
      length > 0 &&
      html` Without ${filterText(filter, view, options)}, <a href="${linkTo(wider)}">${unit(length)}</a> would match.`
    );
  });
  return html`${figure(matches.length)} of ${unit(tries.length)}${cells}${shown}.${key}${hints}`;
}
