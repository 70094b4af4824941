// The absolute truth of an agent's document, and how its result differs from it.
import type { Agent } from "../agent/define-agent.js";
import { copyOf } from "../base/copy.js";
import { asJson, isRecord, tryParseJson } from "../base/json.js";
import { ChainError, ownEventualCode } from "../chain/chain-error.js";
import { comparisonOf } from "../chain/comparison.js";
import { type Patience, withPatience } from "../chain/patience.js";
import { type Document, truthOf } from "../documents/document.js";
import type { Ending } from "../endpoint/run-agent.js";
import type { LoggedEnding } from "../log/records.js";
import { refuseHoles } from "./agent-call.js";

export interface ResultGrader {
  expected(document: Document): Promise<unknown>;
  grade(ending: Ending, expected: unknown): Promise<LoggedEnding>;
}

export function resultGrader({ definition }: Agent, patience: Patience): ResultGrader {
  const [expecting, comparing] = ["expect() of the agent", "compare() of the agent"];
  const expect = withPatience(expecting, ownEventualCode(expecting, definition.expect), patience);
  const compare = withPatience(comparing, comparisonOf(comparing, definition.compare).compare, patience);
  return {
    async expected(document) {
      const returned = await expect(copyOf(truthOf(document)));
      refuseHoles(expecting, returned, document.truth);
      if (isRecord(returned) && Object.keys(asJson(returned) ?? {}).length === 0) {
        throw new ChainError(`${expecting} gave an empty object, which any answer would pass.`);
      }
      return asJson(returned);
    },
    async grade({ answer: given, stop, gaveUp }, expected) {
      const ending = { gaveUp: gaveUp || undefined };
      if (stop) return { ...ending, stop, differences: [] };
      const isLine = definition.command && typeof expected === "string" && !expected.trim().includes("\n");
      const text = isLine ? lastLine(String(given)) : given;
      const answer = typeof text === "string" && typeof expected !== "string" ? valueIn(text) : (asJson(text) ?? null);
      if (typeof definition.compare === "function")
        return { ...ending, answer, differences: await compare(answer, expected) };
      return { ...ending, answer, differences: await compare(keysOf([expected], answer), expected) };
    },
  };
}

const lastLine = (text: string): string => text.trim().split("\n").at(-1) ?? "";

/** A command may print other things first, so its last line is tried too. */
function valueIn(text: string): unknown {
  const found = [text, lastLine(text)].map(tryParseJson).find((value) => value !== undefined);
  return found === undefined ? text : found;
}

/** The usual comparison takes a key that is absent for null, and an agent that gave no such key has not said so. */
const ABSENT = "(absent)";

/** The answer without the keys that none of these labels has, in its lists too. */
function keysOf(labels: readonly unknown[], answer: unknown): unknown {
  if (Array.isArray(answer)) return answer.map((entry) => keysOf(labels.filter(Array.isArray).flat(), entry));
  const records = labels.filter(isRecord);
  const keys = [...new Set(records.flatMap(Object.keys))];
  if (!isRecord(answer) || keys.length === 0) return answer;
  const valueAt = (key: string): unknown =>
    key in answer
      ? keysOf(
          records.map((label) => label[key]),
          answer[key],
        )
      : records.every((label) => label[key] === null)
        ? ABSENT
        : null;
  return Object.fromEntries(keys.map((key) => [key, valueAt(key)]));
}
