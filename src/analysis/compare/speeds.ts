import { groupBy } from "../../base/lists.js";
import type { Summary } from "../summary/summary.js";
import type { Usage } from "../trials/usage.js";

/** A ratio of speeds, chosen so that the published runs of one model stay below it on one machine and exceed it across two. */
const UNLIKE_RATIO = 1.4;

interface Timed<Run> {
  run: Run;
  /** Output tokens a second. */
  speed: number;
}

/** Null unless the server counted and timed the writing apart from the reading. */
function writingSpeed(usage: Usage): number | null {
  const { outputTokens, seconds, promptSeconds, wallTimed, uncounted, partlyCounted } = usage;
  const isKnown = promptSeconds > 0 && seconds > promptSeconds && wallTimed + uncounted + partlyCounted === 0;
  return isKnown ? outputTokens / (seconds - promptSeconds) : null;
}

/**
 * The slowest and fastest run of each model whose runs wrote at very different speeds. A log does not name its
 * hardware, but such a gap betrays another machine or load, and then the runs' seconds cannot be compared.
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
    return slow && fast && fast.speed >= UNLIKE_RATIO * slow.speed ? [{ slow, fast }] : [];
  });
}
