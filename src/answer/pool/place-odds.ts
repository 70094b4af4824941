import { groupBy, oneTo, present, sum } from "../../base/lists.js";
import { randomFor } from "../../base/random.js";
import type { Copied, Place } from "./places.js";
import { listerFor } from "./places.js";
import { softmax } from "./softmax.js";

// Learns from labelled texts where a copied value stands. Each trait of a place gets a weight, by a softmax regression
// over the places of each text.

export interface CopiedLabel {
  text: string;
  label: Copied;
}

export interface LikelyValue {
  value: Copied;
  probability: number;
}

/** The values of a text, from the most likely. */
export type PlaceOdds = (text: string) => LikelyValue[];

type Traits = { weight: number }[];

/** These bound the time and the memory of learning. A longer text is left alone, and rows beyond the places are not read. */
const MOST = { characters: 10_000, places: 400_000, passes: 6 };
const LEAST_ROWS = 10;
/** Nothing is learnt of a key unless this share of its labels is among the places that are listed. */
const LEAST_REACH = 0.85;
const LEARNING_RATE = 0.2;
const LEAST_ERROR = 1e-3;

/** Equal for two spellings of one value. It runs on every place, so it is plainer than the grader's key. */
export const spellingKey = (value: Copied): Copied =>
  typeof value === "number" ? value : value.toLowerCase().replace(/[.,\s]+$|\s/g, "");

function oddsAmong(places: readonly Place<Traits>[]): number[] {
  return softmax(places.map(({ traits }) => sum(traits, (group) => sum(group, ({ weight }) => weight))));
}

/** Undefined where the rows cannot teach it. */
export function placeOdds(labelled: readonly CopiedLabel[]): PlaceOdds | undefined {
  const list = listerFor(labelled.map(({ label }) => label));
  const weights = new Map<string, Traits[number]>();
  const known = (names: string[]): Traits => names.flatMap((name) => weights.get(name) ?? []);
  const learnable = (names: string[]): Traits => {
    for (const name of names) if (!weights.has(name)) weights.set(name, { weight: 0 });
    return known(names);
  };
  const rowsByLabel = groupBy(labelled, ({ label }) => spellingKey(label));
  const isLabel = learnable(["is a label"]);
  /** A row must not learn that its own label is a known one. */
  const placesIn = (text: string, group: (names: string[]) => Traits, own?: CopiedLabel): Place<Traits>[] =>
    (text.length > MOST.characters ? [] : list(text, group)).map((place) =>
      typeof place.value === "string" && rowsByLabel.get(spellingKey(place.value))?.some((row) => row !== own)
        ? { ...place, traits: [...place.traits, isLabel] }
        : place,
    );

  const random = randomFor("place odds");
  const read: { places: Place<Traits>[]; right: number[] }[] = [];
  let listed = 0;
  for (const row of random.shuffle(labelled)) {
    if (listed > MOST.places) break;
    const [places, label] = [placesIn(row.text, learnable, row), spellingKey(row.label)];
    read.push({ places, right: places.flatMap(({ value }, at) => (spellingKey(value) === label ? at : [])) });
    listed += places.length;
  }
  const lessons = read.filter(({ right }) => right.length > 0);
  if (lessons.length < Math.max(LEAST_ROWS, LEAST_REACH * read.length)) return undefined;

  for (const { places, right } of oneTo(MOST.passes).flatMap(() => random.shuffle(lessons))) {
    const odds = oddsAmong(places);
    // A value may be printed several times, and nothing says from which place its label was taken.
    const ofRight = sum(right, (at) => odds[at] ?? 0) || 1;
    for (const [at, probability] of odds.entries()) {
      const error = (right.includes(at) ? probability / ofRight : 0) - probability;
      if (Math.abs(error) < LEAST_ERROR) continue;
      for (const trait of places[at]?.traits.flat() ?? []) trait.weight += LEARNING_RATE * error;
    }
  }

  return (text) => {
    const places = placesIn(text, known);
    const scored = oddsAmong(places).map((probability, at) => ({
      value: present(places[at], "place").value,
      probability,
    }));
    return [...groupBy(scored, ({ value }) => spellingKey(value)).values()]
      .map((same) => ({ value: present(same[0], "place").value, probability: sum(same, (one) => one.probability) }))
      .sort((a, b) => b.probability - a.probability);
  };
}
