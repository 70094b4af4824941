import type { Example } from "../answer/mitigation.js";
import { type BareStage, divides } from "../answer/stage.js";
import { leavesOf, valueAt } from "../base/json.js";
import { oneTo, sum } from "../base/lists.js";
import { type Form, formOf } from "../step/form.js";

/** Showing another value of an enum counts for more than showing another way to write a figure. */
const WORTH = { value: 10, form: 1 };

function traitsOf({ data, answer }: Example, form: Form): [trait: string, worth: number][] {
  const values = leavesOf(answer).flatMap(({ path }): [string, number][] => {
    const value = valueAt(answer, path);
    const isChoice =
      typeof value === "boolean" || path.reduce((part, key) => part.at(key), form).members.includes(value);
    return isChoice ? [[`${path.filter((key) => typeof key === "string")}=${value}`, WORTH.value]] : [];
  });
  // "22 March 2026" is "9 a 9", and "€1.234,50" is "€9.9,9".
  const pattern = data.replace(/\p{L}+/gu, "a").replace(/\d+/g, "9");
  const forms = [...pattern.matchAll(/(?=(.{0,2}9.{0,4}))/g)].map(([, around]): [string, number] => [
    `form ${around}`,
    WORTH.form,
  ]);
  return [...new Map([...values, ...forms])];
}

/** Picks varied examples greedily: each next one has the most traits that have been shown least so far. */
export function covering(all: readonly Example[], stage: BareStage, count: number): Example[] {
  const form = formOf((divides(stage) && stage.steps[0].split?.step.jsonSchema) || stage.brief.schema);
  const left = [...new Map(all.map((example) => [example.data, example])).values()].map((example) => ({
    example,
    traits: traitsOf(example, form),
  }));
  const shown = new Map<string, number>();
  const novelty = ({ traits }: (typeof left)[number]): number =>
    sum(traits, ([trait, worth]) => worth / 20 ** (shown.get(trait) ?? 0));
  return oneTo(Math.min(count, left.length)).flatMap(() => {
    const scores = left.map(novelty);
    const [best] = left.splice(scores.indexOf(Math.max(...scores)), 1);
    for (const [trait] of best?.traits ?? []) shown.set(trait, (shown.get(trait) ?? 0) + 1);
    return best?.example ?? [];
  });
}
