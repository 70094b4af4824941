// The absolute truth of an agent's document, and how its result differs from it.

import { asJson, contentOf, isRecord, valueAt } from "../../../base/json.js";
import { truthForExpect } from "../../../documents/data-set/trace-labels.js";
import type { Document } from "../../../documents/document.js";
import type { AgentEnding } from "../../../endpoint/run-agent.js";
import type { LoggedEnding } from "../../../log/records.js";
import { comparisonOf } from "../../../step/comparison.js";
import { consult, Label, withLabelsOf, withoutLabels } from "../../../step/labels/label.js";
import { type TimeLimit, withTimeLimit } from "../../../step/time-limit.js";
import { ChainError, ownEventualCode } from "../../../step/user-code.js";
import type { Agent } from "../define-agent.js";
import { printedAnswer } from "../printed-answer.js";
import { refuseMissingValues } from "./call.js";

export interface ResultGrader {
  expected(document: Document): Promise<unknown>;
  grade(ending: AgentEnding, expected: unknown): Promise<LoggedEnding>;
}

export function resultGrader({ definition, columns }: Agent, timeLimit: TimeLimit): ResultGrader {
  const [expecting, comparing] = ["expect() of the agent", "compare() of the agent"];
  const expect = withTimeLimit(expecting, ownEventualCode(expecting, definition.expect), timeLimit);
  const compare = withTimeLimit(comparing, comparisonOf(comparing, definition.compare).compare, timeLimit);
  return {
    async expected(document) {
      const labelled = await consult(truthForExpect(document), expect);
      const returned = withoutLabels(labelled);
      refuseMissingValues(expecting, returned, document.truth);
      if (isRecord(returned) && Object.keys(asJson(returned) ?? {}).length === 0) {
        throw new ChainError(`${expecting} gave an empty object, which any answer would pass.`);
      }
      return withLabelsOf(labelled, asJson(returned));
    },
    async grade({ answer: given, stop, gaveUp }, expected) {
      const ending = { gaveUp: gaveUp || undefined };
      if (stop) return { ...ending, stop, differences: [] };
      const isCommand = Boolean(definition.command);
      const printed = typeof given === "string" ? printedAnswer(given, expected, isCommand) : (asJson(given) ?? null);
      const [column = "", another] = columns ?? [];
      // For one column, the agent's whole text is the answer, unless it prints an object with that key.
      const isBare = column && !another && !(isRecord(printed) && column in printed);
      const answer = isBare ? { [column]: printedAnswer(String(given), valueAt(expected, [column]), true) } : printed;
      const compared = typeof definition.compare === "function" ? answer : withLabelledKeys([expected], answer);
      return { ...ending, answer, differences: await compare(compared, expected) };
    },
  };
}

/** The comparison treats a missing key as null. This marker keeps an agent that left a key out from passing for null. */
const ABSENT = "(absent)";

const mayBeNull = (label: unknown): boolean =>
  label === null || (label instanceof Label && label.source.cell.readings.includes(null));

/** The answer without the keys that none of these labels has, in its lists too. */
function withLabelledKeys(labels: readonly unknown[], answer: unknown): unknown {
  const values = labels.map(contentOf);
  if (Array.isArray(answer)) return answer.map((entry) => withLabelledKeys(values.filter(Array.isArray).flat(), entry));
  const records = values.filter(isRecord);
  const keys = [...new Set(records.flatMap(Object.keys))];
  if (!isRecord(answer) || keys.length === 0) return answer;
  const valueAt = (key: string): unknown => {
    const labelsAtKey = records.map((label) => label[key]);
    if (key in answer) return withLabelledKeys(labelsAtKey, answer[key]);
    return labelsAtKey.every(mayBeNull) ? ABSENT : null;
  };
  return Object.fromEntries(keys.map((key) => [key, valueAt(key)]));
}
