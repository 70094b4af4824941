import { oneTo, sum } from "../../base/lists.js";

/** An option's penalty on each document that it has been given, by the document's index. A flawless try has none. */
export type Penalties = Map<number, number>;

export const penaltyOf = (penalties: Penalties): number => sum(penalties.values(), (penalty) => penalty);

/** What beat the earlier options will most likely beat this one too, and the sooner it does, the fewer calls it costs. */
function hardestLeft(own: Penalties, earlier: readonly Penalties[], documents: number): number | undefined {
  const left = oneTo(documents)
    .map((n) => n - 1)
    .filter((document) => !own.has(document));
  const hardness = left.map((document) => sum(earlier, (penalties) => penalties.get(document) ?? 0));
  return left[hardness.indexOf(hardness.reduce((most, n) => Math.max(most, n), 0))];
}

/**
 * Finds the option with the least penalty, and of equals the earliest, without trying each on all documents. The next
 * document always goes to the leader. Once the leader has done them all, no other can catch up, since penalties only
 * grow. `allPenalties` is updated, so a further option can join a race that has been run.
 */
export async function race(
  allPenalties: readonly Penalties[],
  documents: number,
  penalty: (option: number, document: number) => Promise<number>,
): Promise<number> {
  for (;;) {
    const totals = allPenalties.map(penaltyOf);
    const option = totals.indexOf(Math.min(...totals));
    const leader = allPenalties[option];
    const document = leader && hardestLeft(leader, allPenalties.slice(0, option), documents);
    if (!leader || document === undefined) return option;
    leader.set(document, await penalty(option, document));
  }
}
