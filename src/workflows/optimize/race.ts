import { count, oneTo } from "../../base/lists.js";

/** Whether an option lost each document that it has been given, by the document's index. */
export type Standing = Map<number, boolean>;

export const lossesOf = (standing: Standing): number => count(standing.values(), Boolean);

/** What beat the earlier options will most likely beat this one too, and the sooner it does, the fewer calls it costs. */
function hardestLeft(own: Standing, earlier: readonly Standing[], documents: number): number | undefined {
  const left = oneTo(documents)
    .map((n) => n - 1)
    .filter((document) => !own.has(document));
  const beaten = left.map((document) => count(earlier, (standing) => standing.get(document)));
  return left[beaten.indexOf(beaten.reduce((most, n) => Math.max(most, n), 0))];
}

/**
 * Finds the option that loses the fewest documents, and of equals the earliest, without trying each on all of them. The
 * next document always goes to the leader. Once the leader has done them all, no other can catch up, since losses only
 * grow. `standings` is updated, so a further option can join a race that has been run.
 */
export async function race(
  standings: readonly Standing[],
  documents: number,
  loses: (option: number, document: number) => Promise<boolean>,
): Promise<number> {
  for (;;) {
    const losses = standings.map(lossesOf);
    const option = losses.indexOf(Math.min(...losses));
    const leader = standings[option];
    const document = leader && hardestLeft(leader, standings.slice(0, option), documents);
    if (!leader || document === undefined) return option;
    leader.set(document, await loses(option, document));
  }
}
