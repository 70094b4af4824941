// What to try after a confirmation has missed its target.

import { byBlame } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { listed, plural } from "../../base/words.js";
import { kindOf } from "../kinds/index.js";
import { figure } from "../page/figures.js";
import { code, type Text, t } from "../page/page.js";
import { lostAt } from "../run/run-headline.js";
import { modelsIn, type Race, wasTried } from "./optimize-races.js";

export interface SearchFacts {
  races: readonly Race[];
  /** The search also counted slips: wrong answers that did not lose their document. */
  countSlips: boolean;
  /** How many documents no search in the folder has used. Undefined where they are generated. */
  unusedDocuments?: number;
}

export function adviceAfterMiss(
  confirmed: Summary,
  { races, countSlips, unusedDocuments }: SearchFacts,
): (Text | false)[] {
  const [costliest] = byBlame(confirmed.steps);
  const race = races.findLast(({ name }) => name === null || name === costliest?.name);
  const rest = unusedDocuments !== undefined && shortage(unusedDocuments, confirmed.documents.planned);
  const next = race && nextSearch(race, countSlips, kindOf(confirmed.run).howToSearchAgain);
  if (!costliest || !next)
    return next && confirmed.endToEnd.silent > 0 ? [t`Read the failures with trace. ${next}`, rest] : [];
  return [
    t`${code(costliest.name)} still loses the most: ${lostAt(costliest, plural(costliest.blamed, "document"))}.`,
    costliest.byCode
      ? "Read those with trace, and check its compute and the labels."
      : t`Read those with trace. ${next}`,
    rest,
  ];
}

function nextSearch({ name, entrants, winner, documents }: Race, countSlips: boolean, change: string): Text {
  const models = modelsIn(entrants);
  const tried = modelsIn(entrants.filter(wasTried));
  const untried = models.filter((model) => !tried.includes(model));
  const longer = `${countSlips || name === null ? "" : "--count-slips and "}a larger --tune`;
  // A race leaves an option untried only when an earlier one is flawless.
  if (untried.length > 0) {
    return t`${listed(untried)} ${untried.length > 1 ? "were" : "was"} never tried at ${name === null ? "any step" : code(name)}, because ${winner.keys.model ?? "code"} lost none of the ${plural(documents, "document")} that the search chose on. Search again with ${longer}, or with --models ${untried.join(",")}.`;
  }
  const larger = models.length > 1 ? `a model larger than ${models.at(-1)}` : "a larger model";
  return `Then ${change}, or add ${larger}. If it only just missed, search again with ${longer}.`;
}

function shortage(unused: number, needed: number): string | false {
  if (unused === 0) return "Every document is used up, so another search needs new ones.";
  return (
    unused < needed &&
    `Only ${figure(unused)} unused ${unused === 1 ? "document is" : "documents are"} left to confirm another search on, so add new ones first.`
  );
}
