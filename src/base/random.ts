import seedrandom from "seedrandom";
import { present } from "./lists.js";

/** A seeded stream of random values. */
export interface Random {
  /** In [0, 1). */
  next(): number;
  /** A whole number from `low` to `high`, both included. */
  int(low: number, high: number): number;
  pick<T>(items: readonly T[]): T;
  /** A shuffled copy. */
  shuffle<T>(items: readonly T[]): T[];
  /** A separate stream, which does not depend on how much this one has drawn. */
  fork(name: string): Random;
}

/** The stream that belongs to a key, such as a seed and a document id. */
export function randomFor(...key: readonly (string | number)[]): Random {
  const next = seedrandom.alea(JSON.stringify(key));
  const int = (low: number, high: number): number => low + Math.floor(next() * (high - low + 1));
  return {
    next: () => next(),
    int,
    pick: (items) => present(items[int(0, items.length - 1)], "item to pick: the list is empty"),
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
    fork: (name) => randomFor(...key, name),
  };
}
