export function sum<T>(items: Iterable<T>, value: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += value(item);
  return total;
}

export function count<T>(items: Iterable<T>, test: (item: T) => unknown): number {
  return sum(items, (item) => (test(item) ? 1 : 0));
}

/** 1, 2, … n. */
export function oneTo(n: number): number[] {
  return Array.from({ length: n }, (_, index) => index + 1);
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return oneTo(Math.ceil(items.length / size)).map((n) => items.slice((n - 1) * size, n * size));
}

/** Asserts that a value is there, for a look-up that can miss only if chaingrade has a bug. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`Missing ${what}`);
  return value;
}

/** Every way to take one entry from each list. */
export function product<T>(lists: readonly (readonly T[])[]): T[][] {
  return lists.reduce<T[][]>((ways, list) => ways.flatMap((way) => list.map((entry) => [...way, entry])), [[]]);
}

/** An async map that waits for each item before the next, for work that must not overlap, such as a user's tools. */
export async function inTurn<T, Result>(items: Iterable<T>, work: (item: T) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) results.push(await work(item));
  return results;
}
