import { oneTo, present, sum } from "../base/lists.js";

/** An option's penalty on each document that it has been given, by the document's index. A flawless try has none. */
export type Penalties = Map<number, number>;

export const penaltyOf = (penalties: Penalties): number => sum(penalties.values(), (penalty) => penalty);

/** A document that earlier options lost will probably be lost again, and finding that out early saves calls. */
function hardestLeft(own: Penalties, earlier: readonly Penalties[], documents: number): number | undefined {
  const left = oneTo(documents)
    .map((n) => n - 1)
    .filter((document) => !own.has(document));
  const hardness = left.map((document) => sum(earlier, (penalties) => penalties.get(document) ?? 0));
  return left[hardness.indexOf(hardness.reduce((most, n) => Math.max(most, n), 0))];
}

/** The option that leads, and the next document that it is given. There is none once the leader has done them all. */
function nextTurn(field: readonly Penalties[], documents: number): { option: number; document?: number } {
  const totals = field.map(penaltyOf);
  const option = totals.indexOf(Math.min(...totals));
  return { option, document: hardestLeft(present(field[option], "option"), field.slice(0, option), documents) };
}

export interface RaceRules {
  documents: number;
  /** How many tries may be under way at once. */
  slots: number;
  /** Tries an option on a document. `signal` aborts when the result is no longer needed. */
  penalty(option: number, document: number, signal: AbortSignal): Promise<number>;
  /** Whether an option may be tried ahead of its turn while another leads. */
  mayTryEarly(option: number, leader: number): boolean;
}

/**
 * Finds the option with the least penalty, and of equals the earliest, without trying each on all documents. The next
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
      const { option: leader, document: due } = nextTurn(field, rules.documents);
      if (due === undefined) return leader;
      if (errors.has(`${leader}/${due}`)) throw errors.get(`${leader}/${due}`);
      const result = results[leader]?.get(due);
      if (result !== undefined) {
        field[leader]?.set(due, result);
        continue;
      }
      for (const { option, document } of likelyTries(field, results, rules.documents)) {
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
function* likelyTries(field: readonly Penalties[], results: readonly Penalties[], documents: number) {
  const forecast = field.map((penalties) => new Map(penalties));
  for (;;) {
    const { option, document } = nextTurn(forecast, documents);
    if (document === undefined) return;
    const known = results[option]?.get(document);
    if (known === undefined) yield { option, document };
    const before = forecast.slice(0, option).findLast((penalties) => penalties.has(document));
    forecast[option]?.set(document, known ?? before?.get(document) ?? 0);
  }
}
