import { types } from "node:util";
import { copyOf } from "../base/copy.js";
import { type Eventual, whenReady } from "../base/eventual.js";
import { fingerprint } from "../base/json.js";
import { type CompareRules, compareValues } from "./compare.js";
import type { Difference, FullDifference } from "./difference.js";
import type { Form } from "./form.js";
import { withoutLabels } from "./labels/label.js";
import { differencesFrom } from "./own-results.js";
import type { Step } from "./step.js";
import { ownCode, ownEventualCode } from "./user-code.js";

/** Rules for the default comparison, or a function that lists the differences. */
export type Compare<Answer> = CompareRules | ((given: Answer, expected: Answer) => Eventual<Difference[]>);

type StepComparison = Pick<Step, "compare" | "isJudged" | "agree">;

/** `where` names the user's `compare` in a message. */
export function comparisonOf(where: string, own: Compare<unknown> = {}, form?: Form): StepComparison {
  const byRules = ownCode(where, (given: unknown, expected: unknown) =>
    differencesFrom(where, compareValues(given, expected, typeof own === "function" ? {} : own, form)),
  );
  if (typeof own !== "function") {
    return { compare: byRules, isJudged: () => false, agree: (a, b) => byRules(a, b).length === 0 };
  }

  const ask = ownEventualCode(where, own);
  let isJudged = types.isAsyncFunction(own);
  // An async compare is a judge, such as another model, whose verdicts may vary. They are remembered, or the same
  // answer could be right at its step and wrong at the chain's end.
  const verdicts = new Map<string, Promise<FullDifference[]>>();
  const compare: StepComparison["compare"] = (given, labelled) => {
    const expected = withoutLabels(labelled);
    const known = isJudged && verdicts.get(fingerprint([given, expected], 32));
    if (known) return known;
    const verdict = whenReady(ask(copyOf(given), copyOf(expected)), (found) => differencesFrom(where, found));
    if (verdict instanceof Promise) {
      const key = fingerprint([given, expected], 32);
      isJudged = true;
      verdicts.set(key, verdict);
      verdict.catch(() => verdicts.delete(key));
    }
    return verdict;
  };
  const agree: StepComparison["agree"] = (a, b) => {
    const found = isJudged ? undefined : compare(a, b);
    return (Array.isArray(found) ? found : byRules(a, b)).length === 0;
  };
  return { compare, agree, isJudged: () => isJudged };
}
