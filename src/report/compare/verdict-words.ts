import type { Pair, Test } from "../../analysis/compare/comparison.js";
import type { Contrast } from "../../analysis/compare/pairing.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { sentences } from "../../analysis/wording.js";
import { plural } from "../../base/words.js";
import { figure, NO_DATA, points, pValue, runLabel } from "../page/figures.js";
import { type Block, code, counted, paragraph, strong, type Text, t, warning } from "../page/page.js";
import type { View } from "../page/view.js";

/** "+12.0 points (95% interval +3.1 to +20.4)". */
export function differenceText({ difference, interval }: Contrast): string {
  return difference === null || !interval
    ? NO_DATA
    : `${points(difference)} points (95% interval ${points(interval[0])} to ${points(interval[1])})`;
}

export function significance({ pValue: p, adjustedPValue: adjusted }: Test): string {
  if (p === null || adjusted === null) return NO_DATA;
  return pValue(adjusted) === pValue(p) ? pValue(p) : `${pValue(p)}; adjusted ${pValue(adjusted)}`;
}

/** Names that tell runs apart. Runs that differ only in what a label leaves out are named by their files. */
export function namesOf(runs: readonly Summary[], files: readonly string[]): string[] {
  const isRepeated = (names: readonly string[], name: string): boolean =>
    names.indexOf(name) !== names.lastIndexOf(name);
  const plain = runs.map(({ run }) => runLabel(run));
  const labels = runs.map(({ run }, index) => {
    const differs = runs.some((other, at) => plain[at] === plain[index] && other.run.temperature !== run.temperature);
    return runLabel(differs ? { ...run, params: [...run.params, `temperature ${run.temperature}`] } : run);
  });
  const named = labels.map((name, index) => (isRepeated(labels, name) ? (files[index] ?? name) : name));
  return named.map((name, index) => (isRepeated(named, name) ? `${name} (${index + 1})` : name));
}

const LEADS = { better: "is better than", worse: "is worse than" };

const REGRADE = code("chaingrade regrade LOG");
const EASIER_STEPS =
  "The run with more steps right loses its documents sooner, and the steps after such a mistake can be easier, so that does not count.";

const gradersDiffer = ({ disputed }: Pair): Text =>
  t`their graders differ: ${disputed?.example ?? ""}. Score both with one chain: ${REGRADE}.`;

/** What could make a difference that is not the candidate's doing. */
function confounders({ otherTexts, earlierGrader, disputed }: Pair): Text[] {
  return sentences<Text>(
    otherTexts > 0 &&
      `${plural(otherTexts, "document")} ${otherTexts === 1 ? "has" : "have"} the same truth in both runs but another text, so a difference can come from the texts.`,
    earlierGrader &&
      !disputed &&
      t`An earlier chaingrade graded one of these logs, by rules that have since been corrected. Bring it up to date with ${REGRADE}.`,
  );
}

const unsharedWords = ({ unshared }: Pair): string | false =>
  unshared > 0 && `This leaves out ${plural(unshared, "document")} that only one of the runs has.`;

/** All that qualifies a pair's verdicts, for where they stand in a table. */
export function caveatsOf(pair: Pair): Text[] {
  if (pair.unpaired) return [`There is no paired test, because ${pair.unpaired}.`];
  return sentences<Text>(
    ...confounders(pair),
    pair.disputed !== null && t`A verdict is withheld, because ${gradersDiffer(pair)}`,
    pair.sequential !== null && `Here ${sequentialWords(pair.sequential)}`,
    pair.stepsRight.withheld === "survival" && EASIER_STEPS,
    unresolvedWords(pair),
    unsharedWords(pair),
  );
}

/** The verdicts on one pair: plain words first, then the statistics. `both` shows its runs side by side. */
export function verdictBlocks(pair: Pair, baseline: string, candidate: string, both: View): Block[] {
  if (pair.unpaired) {
    const lead = t`${strong(`No paired test of ${candidate} against ${baseline}:`)} ${pair.unpaired}.`;
    return [paragraph(lead, "A difference could come from the documents. Run both on one chain and seed.")];
  }
  if (pair.documents === 0) {
    return [paragraph(strong(`Inconclusive: no document is graded in both ${baseline} and ${candidate}.`))];
  }
  const { verdict, sequential, disputed } = pair;
  const above = confounders(pair).map(warning);
  const differ = gradersDiffer(pair);
  if (disputed?.endToEnd) {
    return [...above, paragraph(t`${strong(`No verdict on ${candidate} against ${baseline},`)} because ${differ}`)];
  }
  const lead =
    verdict === "inconclusive"
      ? `Inconclusive end to end: ${candidate} is not shown to differ from ${baseline}.`
      : `${candidate} ${LEADS[verdict]} ${baseline} end to end.`;
  return [
    ...above,
    paragraph(
      strong(lead),
      t`Of ${plural(pair.documents, "paired document")} it does better on ${counted(pair.wins, { ...both, result: "won" })} and worse on ${counted(pair.losses, { ...both, result: "lost" })}.`,
      whatItTakes(pair),
    ),
    paragraph(
      `Difference: ${differenceText(pair)}; ${sequential ? sequentialWords(sequential) : `exact test, ${significance(pair)}.`}`,
      unresolvedWords(pair),
      unsharedWords(pair),
    ),
    paragraph(
      pair.stepsRight.withheld === "graders"
        ? t`${strong("There is no verdict on steps right,")} because ${differ}`
        : secondVerdict(pair.stepsRight),
    ),
  ];
}

function secondVerdict(test: Test): Text {
  if (test.pValue === null)
    return "The runs share no labelled step that a model did, so there is no verdict on steps right.";
  const second =
    test.verdict === "inconclusive"
      ? "On steps right, a second verdict: inconclusive."
      : `On steps right, a second verdict, it is ${test.verdict}.`;
  const caveat = test.withheld === "survival" ? ` ${EASIER_STEPS}` : "";
  return t`${strong(second)} Difference: ${differenceText(test)}; sign-flip test, ${significance(test)}.${caveat}`;
}

/** A verdict in a table's cell. */
export function verdictCell({ verdict, withheld }: Test): string {
  return withheld ? { graders: "none: the graders differ", survival: "none: unlike inputs" }[withheld] : verdict;
}

function sequentialWords({ decidedAt, evidence, threshold }: NonNullable<Pair["sequential"]>): string {
  const odds = `evidence ${figure(evidence, 1)}, where ${figure(threshold)} decides`;
  return decidedAt === null
    ? `the sequential rule has not decided (${odds}).`
    : `the sequential rule decided at document ${figure(decidedAt)} (${odds}). A run that stops when it is ahead gives optimistic estimates, so the intervals and the verdict on steps are descriptive.`;
}

function unresolvedWords({ unresolved }: Pair): string | false {
  return (
    unresolved > 0 &&
    `${plural(unresolved, "more document")} ${unresolved === 1 ? "is" : "are"} unresolved in one of the runs; a winner must survive losing all of those.`
  );
}

function whatItTakes({ documentsNeeded, documents, sequential, unresolved, interval }: Pair): Text | false {
  if (documentsNeeded === null) return false;
  if (unresolved > 0) return "Resume the runs first: unresolved documents count against either winner.";
  const size = `That does not make them equal. Finding a gap of 10 points takes about ${plural(documentsNeeded, "document")} at this discordance`;
  if (documentsNeeded <= documents) {
    return `${size}, which these runs have${interval?.every((limit) => Math.abs(limit) < 0.1) ? ", and the interval rules out a gap that large" : ""}.`;
  }
  if (sequential) return t`${size}. Raise ${code("--docs")} to go on under the same rule.`;
  return t`${size}. Fix that number beforehand, or use ${code("study --until-decided")}: extending a run until it is significant is not valid.`;
}
