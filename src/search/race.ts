import { oneTo, present, sum } from "../base/lists.js";

/** An option's penalty on each document that it has been given, by the document's index. A flawless try has none. */
export type Penalties = Map<number, number>;

export const penaltyOf = (penalties: Penalties): number => sum(penalties.values(), (penalty) => penalty);

/** A document that other options lost will probably be lost again, and finding that out early saves calls. */
function hardestLeft(own: Penalties, others: readonly Penalties[], documents: number): number | undefined {
  const left = oneTo(documents)
    .map((n) => n - 1)
    .filter((document) => !own.has(document));
  const hardness = left.map((document) => sum(others, (penalties) => penalties.get(document) ?? 0));
  return left[hardness.indexOf(hardness.reduce((most, n) => Math.max(most, n), 0))];
}

/** The option that leads, and the next document that it is given. There is none once the leader has done them all. */
function nextTurn(field: readonly Penalties[], { documents, cost }: RaceRules): { option: number; document?: number } {
  const totals = field.map(penaltyOf);
  const least = Math.min(...totals);
  const costs = totals.map((total, option) => (total > least ? Infinity : (cost?.(option) ?? 0)));
  const option = costs.indexOf(Math.min(...costs));
  return { option, document: hardestLeft(present(field[option], "option"), field.toSpliced(option, 1), documents) };
}

export interface RaceRules {
  documents: number;
  /** How many tries may be under way at once. */
  slots: number;
  /** Tries an option on a document. `signal` aborts when the result is no longer needed. */
  penalty(option: number, document: number, signal: AbortSignal): Promise<number>;
  /** Breaks a tie in penalties. It may grow with the documents that `field` counts for the option. */
  cost?(option: number): number;
  /** Whether an option may be tried ahead of its turn while another leads. */
  mayTryEarly(option: number, leader: number): boolean;
}

/**
 * Finds the option with the least penalty, and of equals the cheapest and earliest, without trying each on all documents. The next
 * document always goes to the leader. Once the leader has done them all, no other can catch up, since penalties only
 * grow. `field` is updated, so a further option can join a race that has been run.
 *
 * Spare slots take the tries that are likely to come next. A result or an error counts only when its turn comes, so the
 * race is the same with any number of slots.
 */
export async function race(field: readonly Penalties[], rules: RaceRules): Promise<number> {
  const results = field.map((): Penalties => new Map());
  const running = new Map<string, Promise<unknown>>();
  const errors = new Map<string, unknown>();
  const over = new AbortController();
  try {
    for (;;) {
      const { option: leader, document: due } = nextTurn(field, rules);
      if (due === undefined) return leader;
      if (errors.has(`${leader}/${due}`)) throw errors.get(`${leader}/${due}`);
      const result = results[leader]?.get(due);
      if (result !== undefined) {
        field[leader]?.set(due, result);
        continue;
      }
      for (const { option, document } of likelyTries(field, results, rules)) {
        if (running.size >= rules.slots || !rules.mayTryEarly(option, leader)) break;
        const key = `${option}/${document}`;
        if (running.has(key) || errors.has(key)) continue;
        const settled = rules
          .penalty(option, document, over.signal)
          .then((penalty) => results[option]?.set(document, penalty))
          .catch((error: unknown) => errors.set(key, error))
          .finally(() => running.delete(key));
        running.set(key, settled);
      }
      await Promise.race(running.values());
    }
  } finally {
    over.abort();
    await Promise.allSettled(running.values());
  }
}

/** The tries that the race would go on to make, if each option did on a document as the last one before it did. */
function* likelyTries(field: readonly Penalties[], results: readonly Penalties[], rules: RaceRules) {
  const forecast = field.map((penalties) => new Map(penalties));
  for (;;) {
    const { option, document } = nextTurn(forecast, rules);
    if (document === undefined) return;
    const known = results[option]?.get(document);
    if (known === undefined) yield { option, document };
    const before = forecast.findLast((penalties) => penalties.has(document));
    forecast[option]?.set(document, known ?? before?.get(document) ?? 0);
  }
}
