// A step that is not shown the document depends on the earlier answers. If its `expect` ignores them and reads the truth,
// the step fails whenever an earlier one has, and is blamed for that step's mistake.

import { isRecord, leavesOf, sameJson, valueAt } from "../../../base/json.js";
import { corruptionsOf } from "../../../grade/corruptions.js";
import { placeholderFor } from "../../../grade/placeholder.js";
import type { EarlierAnswers, Step } from "../../../step/step.js";
import { withAnswer } from "../../../step/step.js";
import { ChainError } from "../../../step/user-code.js";
import type { ChainStep } from "../define/build-step.js";
import { type PerfectAgent, showsDocument, type Turn } from "./perfect-agent.js";

const MOST_TRIED = 20;

/** A warning for each such step, as the first document shows it. */
export async function chargedTwice(steps: readonly ChainStep[], [agent]: readonly PerfectAgent[]): Promise<string[]> {
  const warnings: string[] = [];
  let answers: EarlierAnswers = {};
  for (const [index, { visible: step, expect }] of steps.entries()) {
    if (!agent) break;
    try {
      const turn = expect && (agent.turns[index] ?? (await agent.turn(index, answers)));
      if (turn && ((await agent.ignoresInput(turn)) || (await ignoresChange(agent, index, turn)))) {
        warnings.push(
          `${step.name} is charged for earlier steps' mistakes: it is not shown the document, but its expect() does not follow their answers. Work its right answer out from its input, or leave expect() out and give defineChain one.`,
        );
      }
      const next = agent.turns[index + 1]?.answers;
      answers = next ?? withAnswer(answers, step, turn?.expected.answer ?? placeholderAt(step));
    } catch (error) {
      // A chain's code need not cope with a made-up answer.
      if (error instanceof ChainError) break;
      throw error;
    }
  }
  return warnings;
}

/** Whether the step's right answer stays the same when a value that it copies from the step before is changed. */
async function ignoresChange(agent: PerfectAgent, index: number, turn: Turn): Promise<boolean> {
  const { step, input, answers, expected } = turn;
  const before = agent.turns[index - 1];
  if (!before || before.step.tools.length > 0 || step.compute || showsDocument(step.data(input), agent.document.text)) {
    return false;
  }
  const handedOn = leavesOf(before.expected.answer).filter(({ path, value }) =>
    sameJson(valueAt(expected.answer, path), value),
  );
  for (const { answer } of handedOn.length > 0 ? corruptionsOf(before).slice(0, MOST_TRIED) : []) {
    const wrong = before.wellFormed(answer);
    const changed = handedOn.find(({ path, value }) => isRecord(wrong) && !sameJson(valueAt(wrong, path), value));
    if (!changed) continue;
    const after = await agent.turn(index, withAnswer(answers, before.step, wrong));
    if (step.data(after.input) !== step.data(input) && sameJson(after.expected.answer, expected.answer)) return true;
  }
  return false;
}

const placeholderAt = ({ tools, jsonSchema }: Step): unknown =>
  tools.length > 0 ? { tool_calls: [] } : placeholderFor(jsonSchema);
