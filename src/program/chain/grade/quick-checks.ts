// The checks of a chain that need only a perfect agent's way through a few documents. `check` fails on them, and
// `run` warns.

import type { Eventual } from "../../../base/eventual.js";
import { jsonText, leavesOf, pathText, sameJson, valueAt } from "../../../base/json.js";
import { inTurn } from "../../../base/lists.js";
import { clip, listed } from "../../../base/words.js";
import type { DocumentSource } from "../../../documents/source.js";
import { unwritableMessage } from "../../../grade/question.js";
import { UNWRITABLE } from "../../../step/right-answer.js";
import { textKey } from "../../../step/text-key.js";
import type { ChainStep } from "../define/build-step.js";
import { chargedTwice } from "./charged-twice.js";
import { PerfectAgent, type Turn } from "./perfect-agent.js";

export const isWritable = ({ expected }: Turn): boolean => expected.written !== UNWRITABLE;

export async function passes(turn: Turn, written: unknown): Promise<boolean> {
  const kept = turn.wellFormed(written);
  return kept !== undefined && (await turn.step.compare(kept, turn.expected.reference)).length === 0;
}

/** Collects the first finding of `find` for each step. */
async function atEachStep(
  agents: readonly PerfectAgent[],
  find: (turn: Turn, document: PerfectAgent["document"]) => Eventual<string | false | undefined>,
): Promise<string[]> {
  const findings = new Map<string, string>();
  for (const { turns, document } of agents) {
    for (const turn of turns) {
      const finding = !findings.has(turn.step.name) && (await find(turn, document));
      if (finding) findings.set(turn.step.name, `${turn.step.name}: ${finding}`);
    }
  }
  return [...findings.values()];
}

/** JavaScript prints these for a misspelt field. The mock ignores its prompt, so only a real model would suffer. */
const SIGNS_OF_A_BUG = ["undefined", "NaN", "[object Object]"];

export function promptWarnings(agents: readonly PerfectAgent[]): Promise<string[]> {
  return atEachStep(agents, ({ step, input }, { id, text }) => {
    const data = step.data(input);
    const slip = SIGNS_OF_A_BUG.find((word) => data.includes(word) && !text.includes(word));
    return slip && `its prompt for document ${id} holds "${slip}". Check its input() and data().`;
  });
}

/** Warns where a schema's transform makes it unclear whether `expect` gave the schema's input or its output. */
export function transformWarnings(agents: readonly PerfectAgent[]): Promise<string[]> {
  return atEachStep(agents, (turn, { id }) => {
    if (!isWritable(turn)) return `${unwritableMessage(turn)} It is graded as it was returned, and cannot be checked.`;
    const { answer, returned } = turn.expected;
    for (const { path, value } of leavesOf(answer)) {
      const given = valueAt(returned, path);
      if (typeof given !== "string" || typeof value !== "string" || textKey(given) === textKey(value)) continue;
      return `on document ${id} the schema turns the right answer "${clip(given, 40)}" at ${pathText(path)} into "${clip(value, 40)}", and the model is held to that. Make the schema leave a right answer as it is.`;
    }
    return undefined;
  });
}

function rightAnswersThatFail(agents: readonly PerfectAgent[]): Promise<string[]> {
  return atEachStep(
    agents,
    async (turn, { id }) =>
      isWritable(turn) &&
      !(await passes(turn, turn.expected.written)) &&
      `its own right answer fails on document ${id}. Check its validate() and compare.`,
  );
}

export function shortfalls(agents: readonly PerfectAgent[]): string[] {
  const short = agents.filter(({ shortfall }) => shortfall?.length);
  return short.slice(0, 1).map(({ document: { id, name = id }, shortfall: [first] = [] }) => {
    const how = `${first?.field} is ${clip(jsonText(first?.given), 40)}, not ${clip(jsonText(first?.expected), 40)}`;
    return `With every step right, the last answer differs from the chain's expect() on ${short.length} of ${agents.length} documents. On document ${name}, ${how}. Correct the labels or the steps.`;
  });
}

export async function repeatabilityFaults(
  steps: readonly ChainStep[],
  source: DocumentSource,
  agents: readonly PerfectAgent[],
): Promise<string[]> {
  const seenBy = ({ document, turns }: PerfectAgent): unknown => [
    document,
    turns.map((turn) => [turn.step.data(turn.input), turn.expected.answer]),
  ];
  // Backwards, which also catches a generator that keeps a count of its own.
  for (const agent of agents.toReversed()) {
    const { id } = agent.document;
    const again = await PerfectAgent.of(steps, source.get(id));
    if (sameJson(seenBy(agent), seenBy(again))) continue;
    const varying = agent.turns.find(({ step, expected }, index) => {
      const outputs = [agent, again].map(({ turns }) => turns.at(-1)?.answers[step.name]);
      return sameJson(expected.answer, again.turns[index]?.expected.answer) && !sameJson(outputs[0], outputs[1]);
    })?.step;
    const tools = varying?.tools.filter(({ sensitive }) => !sensitive).map(({ name }) => name) ?? [];
    return [
      varying
        ? `${varying.name}: the result of tool ${listed(tools, "or")} varies between equal calls on document ${id}, so a document can fail with every step right. Have it return the same each time.`
        : `Document ${id}, or a prompt or right answer for it, differs when made again. Draw only from the generator's random, never from Math.random, the clock or a counter.`,
    ];
  }
  return [];
}

export async function quickChecks(
  steps: readonly ChainStep[],
  source: DocumentSource,
  agents: readonly PerfectAgent[],
): Promise<string[]> {
  const checks = [promptWarnings, transformWarnings, rightAnswersThatFail];
  const findings = (await inTurn(checks, (find) => find(agents))).flat();
  return [
    ...findings,
    ...shortfalls(agents),
    ...(await chargedTwice(steps, agents)),
    ...(await repeatabilityFaults(steps, source, agents)),
  ];
}
