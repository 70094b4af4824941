import { writingSpeed } from "../analysis/usage.js";
import { groupBy } from "../base/lists.js";
import { plural } from "../base/words.js";
import type { Named } from "./charts/comparison-charts.js";
import { figure, percent, range } from "./figures.js";
import { type Block, paragraph, warning, when } from "./page.js";

/** A judgement: the published runs of one model differ by less on one machine, and by more across two. */
const UNLIKE_SPEEDS = 1.4;

export const RUN_COLUMNS = [">Passed", ">Rate", ">95% interval", ">Steps right", ">Seconds per chain", ">Per success"];

export function runCells({ summary: { endToEnd, stepsRight, cost } }: Pick<Named, "summary">): string[] {
  const passed = `${figure(endToEnd.passed)}/${figure(endToEnd.total)}`;
  return [
    passed,
    percent(endToEnd.rate),
    range(endToEnd.interval),
    percent(stepsRight.rate),
    figure(cost.perDocument?.seconds, 1),
    figure(cost.perSuccess?.seconds, 1),
  ];
}

/** Goes under a table of runs: each way in which its figures could mislead. */
export function runNotes(runs: readonly Named[]): Block[] {
  return [
    ...when(
      runs.some(({ summary }) => summary.endToEnd.visible > 0),
      paragraph("A chain's seconds end at its first stop, so one that fails early is cheap."),
    ),
    ...[...unlikeSpeeds(runs), ...runs.flatMap(ownWarnings)].map(warning),
  ];
}

function ownWarnings({ name, summary: { warnings, documents, endToEnd } }: Named): string[] {
  const bounds =
    endToEnd.bounds &&
    `Incomplete: ${figure(documents.graded)} of ${plural(documents.planned, "document")} graded. Over all of them the rate lies in ${range(endToEnd.bounds.range)}.`;
  return [...(bounds ? [bounds] : []), ...warnings].map((text) => `${name}: ${text}`);
}

/** A log does not say what it ran on, but one model at two speeds gives other hardware or load away. */
function unlikeSpeeds(runs: readonly Named[]): string[] {
  const timed = runs.flatMap(({ name, summary: { run, cost } }) => {
    const speed = writingSpeed(cost);
    return speed && run.verifierModel === null ? [{ name, model: run.model, speed }] : [];
  });
  return [...groupBy(timed, ({ model }) => model).values()].flatMap((group) => {
    const bySpeed = group.toSorted((a, b) => a.speed - b.speed);
    const [slow, fast] = [bySpeed[0], bySpeed.at(-1)];
    if (!slow || !fast || fast.speed < UNLIKE_SPEEDS * slow.speed) return [];
    return (
      `${fast.name} wrote ${figure(fast.speed, 1)} tokens a second, and ${slow.name} ${figure(slow.speed, 1)}. ` +
      "If they ran on other hardware or under other load, go by the tokens in their own reports, not by seconds."
    );
  });
}
