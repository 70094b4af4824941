import { valueAt } from "../base/json.js";
import { sum } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import type { Signals } from "../base/signals.js";
import type { MeasuredReply } from "../models/model.js";
import type { Problem } from "../step/step.js";
import type { Example, Sample, Sureness } from "./mitigation.js";
import { MITIGATIONS } from "./mitigations/index.js";
import type { RankedChoice } from "./pool/nearest.js";
import { nearestTo, rankedChoices } from "./pool/nearest.js";
import type { Support } from "./read/reading.js";
import { topLevelJson } from "./read/top-level.js";
import type { Task } from "./task.js";

/** A key with its colon, or a value. A string's group is without its quotes. */
const JSON_PART = /"((?:[^"\\]|\\.)*)"(\s*:)?|[-\w][\w.+-]*/g;

/** Undefined where the server gave no probabilities. */
export function surenessOf({ text, unsure }: MeasuredReply, { steps }: Task): Sureness | undefined {
  if (!unsure) return undefined;
  const within = (from: number, to: number): number =>
    sum(unsure, ([start, end, logprob]) => (start < to && end > from ? logprob : 0));
  const json = topLevelJson(text).findLast(({ valid }) => valid);
  if (!json) return { logprob: within(0, text.length) };
  const byField = new Map<string, number>();
  let key = "";
  for (const { 0: part, 1: inner, 2: colon, index } of text.slice(json.start, json.end).matchAll(JSON_PART)) {
    const start = json.start + index + Number(inner !== undefined);
    if (colon) key = inner ?? "";
    else byField.set(key, (byField.get(key) ?? 0) + within(start, start + (inner ?? part).length));
  }
  // Free words that a mitigation asked for are no part of the answer.
  for (const { addsKey = "" } of MITIGATIONS)
    if (addsKey && !steps[0].jsonSchema.properties?.[addsKey]) byField.delete(addsKey);
  const [[field, lowest] = ["", 0]] = [...byField].sort(([, a], [, b]) => a - b);
  return { logprob: sum(byField.values(), (logprob) => logprob), field: lowest < 0 ? field : undefined };
}

/** How likely the pool finds each choice and each copied value of the answer, from the least. */
function supportFor({ written, support = [] }: Sample, choices: readonly RankedChoice[]): Support[] {
  const ofChoices = choices.flatMap(({ key, ranked }) =>
    ranked.flatMap(({ value, probability }) => (value === valueAt(written, [key]) ? { key, probability } : [])),
  );
  return [...ofChoices, ...support].sort((a, b) => a.probability - b.probability);
}

/** Undefined if nothing is known. */
export function signalsOf(
  sample: Sample,
  doubt: Problem | undefined,
  task: Task,
  pool: readonly Example[],
): Signals | undefined {
  const { sureness, fault } = sample;
  if (fault || !(sureness || doubt || pool.length > 0)) return undefined;
  const [nearest] = pool.length > 0 ? nearestTo(task, pool) : [];
  const support = nearest ? supportFor(sample, rankedChoices(task, pool)) : [];
  const [probability, [weakest]] = [sureness && Math.exp(sureness.logprob), support];
  const rounded = (value: number | undefined): number | undefined => value && Number(Math.min(1, value).toPrecision(4));
  return withoutUndefined({
    probability: rounded(probability),
    likeness: rounded(nearest?.likeness),
    support: rounded(weakest && support.reduce((product, one) => product * one.probability, 1)),
    field: weakest && weakest.probability < (probability ?? 1) ? weakest.key : sureness?.field,
    doubt: doubt?.reason,
  });
}
