export interface Standing {
  tried: number;
  losses: number;
}

/**
 * Finds the option that loses the fewest documents, and of equals the earliest, without trying each on all of them. The
 * next document always goes to the leader. Once the leader has done them all, no other can catch up, since losses only
 * grow. `standings` is updated, so a further option can join a race that has been run.
 */
export async function race(
  standings: Standing[],
  documents: number,
  loses: (option: number, document: number) => Promise<boolean>,
): Promise<number> {
  for (;;) {
    const fewest = Math.min(...standings.map(({ losses }) => losses));
    const option = standings.findIndex(({ losses }) => losses === fewest);
    const leader = standings[option];
    if (!leader || leader.tried === documents) return option;
    leader.losses += Number(await loses(option, leader.tried));
    leader.tried++;
  }
}
