import type { StepKeys } from "../answer/setup/setup.js";
import { count, present, sum } from "../base/lists.js";
import type { Penalties } from "./race.js";
import { race } from "./race.js";
import type { TryCost } from "./trials.js";

// The options that compete for one place in a set-up, with every try that each has had.

export interface TryResult extends TryCost {
  outcome: "kept" | "slipped" | "wrong" | "stopped";
  /** Breaks a tie between options that lose equally many documents. */
  flaws: number;
  /** The tokens that went on asking again, which an estimate of the option's cost leaves out. */
  extraTokens?: number;
}

export const isLost = ({ outcome }: TryResult): boolean => outcome === "wrong" || outcome === "stopped";

export interface Entrant<Result extends TryResult> {
  keys: StepKeys;
  attempt(document: number, signal?: AbortSignal): Promise<Result>;
  /** It is an earlier winner again, with what its own mistakes taught it. */
  isMended?: boolean;
  /** What it is expected to cost on all the documents, in tokens. Without it, the order of the field settles a tie. */
  price?: number;
  penalties: Penalties;
  tries: Map<number, Result>;
}

export function entrant<Result extends TryResult>(
  keys: StepKeys,
  attempt: Entrant<Result>["attempt"],
): Entrant<Result> {
  return { keys, attempt, penalties: new Map(), tries: new Map() };
}

interface OptionRecord extends TryCost {
  keys: StepKeys;
  tried: number;
  losses: number;
  /** What became of each document that it was given, by the document's index. */
  endings: Map<number, TryResult["outcome"]>;
  isMended?: boolean;
}

export interface StepRace {
  /** Null for the race in which each option is given to every step. */
  name: string | null;
  documents: number;
  entrants: OptionRecord[];
  winner: OptionRecord;
}

export type OnTry = (what: string, tried: number, documents: number) => void;

export interface Contest {
  name: StepRace["name"];
  documents: number;
  slots: number;
  onTry: OnTry;
}

/** One loss outweighs any number of flaws. */
const LOSS = 1e9;

/** The option that loses the fewest documents, and of equals the cheapest. A field can race again once it has grown. */
export async function winnerOf<Result extends TryResult>(
  field: readonly Entrant<Result>[],
  { name, documents, slots, onTry }: Contest,
): Promise<Entrant<Result>> {
  const winner = await race(
    field.map(({ penalties }) => penalties),
    {
      documents,
      slots,
      async penalty(option, document, signal) {
        const { tries, attempt } = present(field[option], "option");
        const result = tries.get(document) ?? (await attempt(document, signal));
        tries.set(document, result);
        onTry(`${name ?? "every step"}, option ${option + 1}`, tries.size, documents);
        return Number(isLost(result)) * LOSS + result.flaws;
      },
      cost(option) {
        const { price = 0, penalties, tries } = present(field[option], "option");
        return price + sum(penalties.keys(), (document) => tries.get(document)?.extraTokens ?? 0);
      },
      // Trying another model early could make the server unload the leader's.
      mayTryEarly: (option, leader) => field[option]?.keys.model === field[leader]?.keys.model,
    },
  );
  return present(field[winner], "option");
}

export function raceOf<Result extends TryResult>(
  field: readonly Entrant<Result>[],
  winner: Entrant<Result>,
  { name, documents }: Contest,
): StepRace {
  const entrants = field.map(({ keys, penalties, tries, isMended }): OptionRecord => {
    // A try that was made early counts only if its turn came.
    const counted = [...penalties.keys()].map((document) => ({ document, ...present(tries.get(document), "try") }));
    return {
      keys,
      tried: counted.length,
      losses: count(counted, isLost),
      isMended,
      endings: new Map(counted.map(({ document, outcome }) => [document, outcome])),
      calls: sum(counted, ({ calls }) => calls),
      tokens: sum(counted, ({ tokens }) => tokens),
      seconds: sum(counted, ({ seconds }) => seconds),
    };
  });
  return { name, documents, entrants, winner: present(entrants[field.indexOf(winner)], "option") };
}
