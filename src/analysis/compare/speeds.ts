import { groupBy } from "../../base/lists.js";
import type { Summary } from "../summary/summary.js";
import type { Usage } from "../trials/usage.js";

/** A judgement: the published runs of one model differ by less on one machine, and by more across two. */
const UNLIKE = 1.4;

interface Timed<Run> {
  run: Run;
  /** Output tokens a second. */
  speed: number;
}

/** Null unless the server counted and timed the writing apart from the reading. */
function writingSpeed({
  outputTokens,
  seconds,
  promptSeconds,
  wallTimed,
  uncounted,
  partlyCounted,
}: Usage): number | null {
  const isKnown = promptSeconds > 0 && seconds > promptSeconds && wallTimed + uncounted + partlyCounted === 0;
  return isKnown ? outputTokens / (seconds - promptSeconds) : null;
}

/**
 * The slowest and fastest run of each model that wrote at unlike speeds. A log does not say what it ran on, but this
 * gives other hardware or load away, and then seconds do not compare.
 */
export function unlikeSpeeds<Run extends { summary: Summary }>(
  runs: readonly Run[],
): { slow: Timed<Run>; fast: Timed<Run> }[] {
  const timed = runs.flatMap((run) => {
    const speed = writingSpeed(run.summary.cost);
    return speed && run.summary.run.verifierModel === null ? [{ run, speed }] : [];
  });
  return [...groupBy(timed, ({ run }) => run.summary.run.model).values()].flatMap((group) => {
    const bySpeed = group.toSorted((a, b) => a.speed - b.speed);
    const [slow, fast] = [bySpeed[0], bySpeed.at(-1)];
    return slow && fast && fast.speed >= UNLIKE * slow.speed ? [{ slow, fast }] : [];
  });
}
