import { bisect } from "./bisect.js";
import { type Interval, Z_95 } from "./intervals.js";

/** Of n paired documents. With epochs, wins and losses add up each document's share, which errs on the safe side. */
export interface Discordance {
  wins: number;
  losses: number;
  n: number;
}

/** Tango's (1998) score statistic against a true difference of `delta`. Large values speak for a higher one. */
export function tangoScore({ wins, losses, n }: Discordance, delta: number): number {
  const linear = (2 * n - wins + losses) * delta - wins - losses;
  // The likeliest chance of a loss, were the difference `delta`.
  const loss = (Math.sqrt(Math.max(0, linear ** 2 + 8 * n * losses * delta * (1 - delta))) - linear) / (4 * n);
  const lead = wins - losses - n * delta;
  return lead === 0 ? 0 : lead / Math.sqrt(Math.max(0, n * (2 * loss + delta * (1 - delta))));
}

/** The differences that the test does not rule out. */
export function tangoInterval(counts: Discordance): Interval {
  const whereScoreIs = (z: number): number => 2 * bisect((x) => tangoScore(counts, 2 * x - 1) <= z) - 1;
  return [whereScoreIs(Z_95), whereScoreIs(-Z_95)];
}
