import { checkAnswer } from "../answering/reading.js";
import { briefOf, leaseOf } from "../answering/task.js";
import { leavesOf, pathText } from "../base/json.js";
import { present } from "../base/lists.js";
import type { AgentStep, Answers } from "../chain/agent-step.js";
import type { Step } from "../chain/build-step.js";
import { ChainError, onDocument } from "../chain/chain-error.js";
import { significantDigits } from "../chain/compare.js";
import type { Chain } from "../chain/define-chain.js";
import type { FullDifference } from "../chain/difference.js";
import type { Patience } from "../chain/patience.js";
import type { Document } from "../documents/source.js";
import { outputOf, withOfferedTools } from "../execution/tools.js";
import type { Question } from "./corruptions.js";

/** A chain's steps, with the tools that this run offers. */
export function stepsFor({ steps }: Chain, traps: readonly string[], patience: Patience = {}): Step[] {
  return steps.map((step) => ({ ...step, agent: withOfferedTools(step.agent, traps, patience) }));
}

/** A step of a perfect agent's way through a document, with the answers that came before it. */
export interface Turn extends Question {
  answers: Answers;
}

/** Knows one document's truth, and so the right answer to any step after any earlier answers. */
export class PerfectAgent {
  /** Its own way through the document. The last answer is the absolute truth. */
  readonly turns: Turn[] = [];
  private readonly agentSteps: AgentStep[];

  /** One that has not gone its own way yet, and so has run no tool. It can give any `turn`. */
  constructor(
    private readonly steps: readonly Step[],
    readonly document: Document,
  ) {
    this.agentSteps = steps.map(({ agent }) => agent);
  }

  static async of(steps: readonly Step[], document: Document): Promise<PerfectAgent> {
    const agent = new PerfectAgent(steps, document);
    try {
      agent.turns.push(...(await agent.walk(0, {})));
      agent.turns.forEach(refuseLostDigits);
    } catch (error) {
      throw onDocument(document.id, error);
    }
    return agent;
  }

  get last(): Turn {
    return present(this.turns.at(-1), "step");
  }

  /** Step `index` with its conditional truth. */
  turn(index: number, answers: Answers): Turn {
    const { agent: step, expect } = present(this.steps[index], "step");
    const input = step.input(this.document.text, answers);
    return {
      step,
      input,
      answers,
      expected: expect(input, this.document.truth),
      get schema() {
        return briefOf(step, "text").schema;
      },
      wellFormed: (written) => {
        const parsed = step.parse(written);
        const reading = parsed.success
          ? checkAnswer(parsed.data, step, input, leaseOf(step, this.agentSteps))
          : undefined;
        return reading?.fault ? undefined : reading?.answer;
      },
    };
  }

  /** What later steps see of an answer. At a tool step this runs the tools. */
  outputOf(step: AgentStep, answer: unknown): Promise<unknown> {
    return outputOf(step, answer, this.agentSteps);
  }

  /**
   * How the last answer would differ from the absolute truth, if step `index` gave `answer` and all later ones were right.
   * `output` saves running that step's tools again.
   */
  async outlook(index: number, earlier: Answers, answer: unknown, output?: unknown): Promise<FullDifference[]> {
    const lastTurn = (await this.after(index, earlier, answer, output)).at(-1);
    return this.last.step.compare(lastTurn ? lastTurn.expected.answer : answer, this.last.expected.reference);
  }

  /** Its way through the rest of the chain, if step `index` gave `answer`. */
  async after(index: number, earlier: Answers, answer: unknown, output?: unknown): Promise<Turn[]> {
    const step = present(this.agentSteps[index], "step");
    return this.walk(index + 1, { ...earlier, [step.name]: output ?? (await this.outputOf(step, answer)) });
  }

  private async walk(from: number, earlier: Answers): Promise<Turn[]> {
    const turns: Turn[] = [];
    for (let index = from, answers = earlier; index < this.steps.length; index++) {
      const turn = this.turn(index, answers);
      turns.push(turn);
      answers = { ...answers, [turn.step.name]: await this.outputOf(turn.step, turn.expected.answer) };
    }
    return turns;
  }

  /** Its first turn at a task of one step or two, and its whole answer there, as `form` gives each part. */
  at(
    steps: readonly AgentStep[],
    form: (turn: Turn) => unknown = ({ expected }) => expected.answer,
  ): { answers: Answers; answer: unknown } {
    const turns = this.turns.filter(({ step }) => steps.some(({ name }) => name === step.name));
    const first = present(turns[0], "step");
    const answer =
      steps.length > 1 ? Object.fromEntries(turns.map((turn) => [turn.step.name, form(turn)])) : form(first);
    return { answers: first.answers, answer };
  }
}

/** Past 2^53 neighbouring whole numbers are one value. A round magnitude such as 6.02e23 has no digits to lose. */
function refuseLostDigits({ step, expected }: Turn): void {
  for (const { path, value } of leavesOf(expected.written)) {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) continue;
    if (Math.abs(value) >= 1e21 && significantDigits(value) <= 12) continue;
    throw new ChainError(
      `the right answer to ${step.name} has ${value} at ${pathText(path)}, whose digits a number cannot hold, so a wrong one could pass. Use z.string() in the schema, and text in the truth.`,
    );
  }
}
