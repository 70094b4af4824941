import { types } from "node:util";
import { copyOf } from "../base/copy.js";
import { type Eventual, whenReady } from "../base/eventual.js";
import { fingerprint } from "../base/json.js";
import { differencesFrom } from "../program/chain/define/own-results.js";
import { type CompareRules, compareValues } from "./compare.js";
import type { Difference, FullDifference } from "./difference.js";
import type { Form } from "./form.js";
import { withoutLabels } from "./labels/label.js";
import type { Step } from "./step.js";
import { ownCode, ownEventualCode } from "./user-code.js";

/** Rules for the default comparison, or a function that lists the differences. */
export type Compare<Answer> = CompareRules | ((given: Answer, expected: Answer) => Eventual<Difference[]>);

export type Comparison = Pick<Step, "compare" | "isJudged" | "agree">;

/** `where` names the user's `compare` in a message. */
export function comparisonOf(where: string, own: Compare<unknown> = {}, form?: Form): Comparison {
  const byRules = ownCode(where, (given: unknown, expected: unknown) =>
    differencesFrom(where, compareValues(given, expected, typeof own === "function" ? {} : own, form)),
  );
  if (typeof own !== "function") {
    return { compare: byRules, isJudged: () => false, agree: (a, b) => byRules(a, b).length === 0 };
  }

  const ask = ownEventualCode(where, own);
  let isJudged = types.isAsyncFunction(own);
  // A judge is asked once about one pair, or a step could be right and the same answer wrong at the chain's end.
  const verdicts = new Map<string, Promise<FullDifference[]>>();
  const compare: Comparison["compare"] = (given, labelled) => {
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
  const agree: Comparison["agree"] = (a, b) => {
    const found = isJudged ? undefined : compare(a, b);
    return (Array.isArray(found) ? found : byRules(a, b)).length === 0;
  };
  return { compare, agree, isJudged: () => isJudged };
}
