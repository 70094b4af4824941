import { binomialCdf, binomialPmf } from "./distributions.js";
import { ALPHA } from "./intervals.js";

/** The fewest documents at which exact McNemar finds the difference between two discordant chances. */
export function documentsNeeded(pWin: number, pLoss: number, alpha = ALPHA, power = 0.8): number | null {
  if (pWin === pLoss) return null;
  const discordance = pWin + pLoss;
  const minority = Math.min(pWin, pLoss) / discordance;
  // powerAt[d]: the chance of rejecting, given d discordant documents.
  const powerAt: number[] = [];
  let critical = -1;
  for (let n = 0; ; n++) {
    while (binomialCdf(critical + 1, n, 0.5) <= alpha / 2) critical++;
    powerAt.push(binomialCdf(critical, n, minority));
    if (powerAt.reduce((sum, chance, d) => sum + binomialPmf(d, n, discordance) * chance, 0) >= power) return n;
  }
}

/** The fewest documents that, all passing, show a rate of at least `target` by Clopper–Pearson. */
export function documentsToShow(target: number, alpha = ALPHA): number | null {
  return target >= 1 ? null : Math.max(1, Math.ceil(Math.log(alpha / 2) / Math.log(target)));
}
