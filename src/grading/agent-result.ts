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
      // A whole row that is handed back must have all its labels.
      for (const column of isRecord(returned) ? Object.keys(document.row?.flaws ?? {}) : [])
        Reflect.get(Object(returned), column);
      return asJson(returned);
    },
    async grade({ answer: given, stop }, expected) {
      if (stop) return { stop, differences: [] };
      const answer =
        typeof given === "string" && typeof expected !== "string" ? valueIn(given) : (asJson(given) ?? null);
      const graded = typeof definition.compare === "function" ? answer : keysOf(expected, answer);
      return { answer, differences: await compare(graded, expected) };
    },
  };
}

/** A command may print other things first, so its last line is tried too. */
function valueIn(text: string): unknown {
  const found = [text, text.trim().split("\n").at(-1) ?? ""].map(tryParseJson).find((value) => value !== undefined);
  return found === undefined ? text : found;
}

/** The answer without the keys that are not asked for. */
function keysOf(expected: unknown, answer: unknown): unknown {
  if (!isRecord(expected) || !isRecord(answer) || Object.keys(expected).length === 0) return answer;
  return Object.fromEntries(Object.keys(expected).map((key) => [key, keysOf(expected[key], answer[key])]));
}
