import { isRecord, valueAt } from "../base/json.js";
import { sum } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import type { Signals } from "../base/signals.js";
import type { MeasuredReply } from "../models/model.js";
import { formOf } from "../step/form.js";
import type { Problem } from "../step/step.js";
import type { Example, Sample, Sureness } from "./mitigation.js";
import { MITIGATIONS } from "./mitigations/index.js";
import type { Neighbour } from "./near-index.js";
import { nearestTo } from "./nearest.js";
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

const NEIGHBOURS_ASKED = 8;
/** Keeps a choice that no neighbour shares from making every other signal count for nothing. */
const LEAST_SUPPORT = 0.02;

/** The share of the neighbours that have the same choices, in which a closer one counts for more. */
function supportFor(
  written: unknown,
  { steps }: Task,
  neighbours: readonly (Example & Neighbour)[],
): number | undefined {
  const form = formOf(steps[0].jsonSchema);
  const choices = Object.entries(isRecord(written) ? written : {}).filter(([key, value]) =>
    form.at(key).members.includes(value),
  );
  const weightOf = (some: typeof neighbours): number => sum(some, ({ likeness }) => likeness ** 2 + 1e-9);
  const shares = choices.map(
    ([key, value]) =>
      weightOf(neighbours.filter(({ answer }) => valueAt(answer, [key]) === value)) / weightOf(neighbours),
  );
  return shares.length > 0
    ? Math.max(
        LEAST_SUPPORT,
        shares.reduce((a, b) => a * b),
      )
    : undefined;
}

/** Undefined if nothing is known. */
export function signalsOf(
  { sureness, written, fault }: Sample,
  doubt: Problem | undefined,
  task: Task,
  pool: readonly Example[],
): Signals | undefined {
  if (fault || !(sureness || doubt || pool.length > 0)) return undefined;
  const neighbours = pool.length > 0 ? nearestTo(task, pool, NEIGHBOURS_ASKED) : [];
  const rounded = (value: number | undefined): number | undefined => value && Number(Math.min(1, value).toPrecision(4));
  return withoutUndefined({
    probability: rounded(sureness && Math.exp(sureness.logprob)),
    likeness: rounded(neighbours[0]?.likeness),
    support: rounded(neighbours[0] && supportFor(written, task, neighbours)),
    field: sureness?.field,
    doubt: doubt?.reason,
  });
}
