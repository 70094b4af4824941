import { checkAnswer } from "../../../answer/read/reading.js";
import { briefOf, leaseOf, type Task, type TaskMaker } from "../../../answer/task.js";
import { SetupError } from "../../../base/errors.js";
import { whenReady } from "../../../base/eventual.js";
import { areJsonTwins, leavesOf, pathText, sameJson } from "../../../base/json.js";
import { present } from "../../../base/lists.js";
import type { AnswerOf } from "../../../base/near-copies/groups.js";
import { oncePer } from "../../../base/once-per.js";
import { withSpellings } from "../../../documents/data-set/row-labels.js";
import { truthForExpect } from "../../../documents/data-set/trace-labels.js";
import { type Document, faultOn } from "../../../documents/document.js";
import type { Expected, Question } from "../../../grade/question.js";
import { significantDigits } from "../../../step/compare.js";
import type { FullDifference } from "../../../step/difference.js";
import { consult } from "../../../step/labels/label.js";
import type { EarlierAnswers, Step } from "../../../step/step.js";
import { withAnswer } from "../../../step/step.js";
import { type TimeLimit, withTimeLimit } from "../../../step/time-limit.js";
import { ChainError, ownEventualCode } from "../../../step/user-code.js";
import { type ChainStep, visibleSteps } from "../define/build-step.js";
import type { Chain } from "../define/define-chain.js";
import { outputOf, withOfferedTools } from "../tools.js";

/** A chain's steps as a run has them: with the tools that it offers, and the chain's own `expect` at the last. */
export function stepsFor(
  { steps, definition }: Chain,
  traps: readonly string[],
  timeLimit: TimeLimit = {},
): ChainStep[] {
  const unlabelled = steps.find(({ expect }) => !expect)?.visible.name;
  if (unlabelled !== undefined && !definition.expect) {
    throw new SetupError(
      `Step ${unlabelled} has neither compute() nor expect(), so nothing says what the last answer should be. Give it one, or give defineChain its own expect(truth).`,
    );
  }
  const where = "expect() of the chain";
  const final = definition.expect && withTimeLimit(where, ownEventualCode(where, definition.expect), timeLimit);
  return steps.map((step) => ({
    ...step,
    visible: withOfferedTools(step.visible, traps, timeLimit),
    expect: step.expect && withTimeLimit(`expect() of step ${step.visible.name}`, step.expect, timeLimit),
    final: final && step === steps.at(-1) ? (truth) => whenReady(consult(truth, final), step.readFinal) : undefined,
  }));
}

export const isAllLabelled = (steps: readonly ChainStep[]): boolean => steps.every(({ expect }) => expect);

/** A step of a perfect agent's way through a document, with the answers that came before it. */
export interface Turn extends Question {
  answers: EarlierAnswers;
}

/** A tool step's is slow to make. */
const schemaOf = oncePer((step: Step): Turn["schema"] => briefOf(step, "text").schema);

/** Knows one document's truth, and so the right answer to any step after any earlier answers. */
export class PerfectAgent {
  /** Its own way through the document, which ends before the first unlabelled step. */
  readonly turns: Turn[] = [];
  /** The absolute truth. */
  final: { answer: unknown; referenceFor(given: unknown): unknown } | undefined;
  /** How its own last answer differs from the chain's `expect`. Undefined if it gives none. */
  shortfall: FullDifference[] | undefined;
  private readonly visibleSteps: Step[];

  /** Unlike `of`, this runs no step and no tool. It leaves `turns` empty, but `turn` and `turnOn` work. */
  constructor(
    private readonly steps: readonly ChainStep[],
    readonly document: Document,
  ) {
    this.visibleSteps = visibleSteps(steps);
  }

  static async of(steps: readonly ChainStep[], document: Document): Promise<PerfectAgent> {
    const agent = new PerfectAgent(steps, document);
    try {
      agent.turns.push(...(await agent.walk(0, {})));
      agent.turns.forEach(refuseLostDigits);
      const own = await steps.at(-1)?.final?.(truthForExpect(document));
      const last = agent.turns[steps.length - 1]?.expected;
      agent.final = own ?? (last && { answer: last.answer, referenceFor: () => last.reference });
      agent.shortfall = last && (own ? await agent.differencesAtEnd(last.answer) : []);
    } catch (error) {
      throw faultOn(document, error);
    }
    return agent;
  }

  /** Whether its own last answer is the absolute truth, so that right answers at every step pass the document. */
  get passes(): boolean {
    return this.shortfall?.length === 0;
  }

  async differencesAtEnd(answer: unknown): Promise<FullDifference[]> {
    const reference = withSpellings(present(this.final, "truth").referenceFor(answer), this.document);
    return present(this.visibleSteps.at(-1), "step").compare(answer, reference);
  }

  /** A labelled step with its conditional truth. */
  async turn(index: number, answers: EarlierAnswers): Promise<Turn> {
    const input = await present(this.visibleSteps[index], "step").input(this.document.text, answers);
    return this.turnOn(index, answers, input);
  }

  /** The same, for an input that has been made already. */
  async turnOn(index: number, answers: EarlierAnswers, input: unknown): Promise<Turn> {
    const step = present(this.visibleSteps[index], "step");
    const own = this.turns[index];
    return {
      step,
      input,
      answers,
      expected: own && areJsonTwins(own.input, input) ? own.expected : await this.expectedAt(index, input),
      schema: schemaOf(step),
      wellFormed: (written) => {
        const parsed = step.parse(written);
        if (!parsed.success) return undefined;
        const { fault, answer } = checkAnswer(parsed.data, step, input, leaseOf(step, this.visibleSteps));
        return fault ? undefined : answer;
      },
    };
  }

  private async expectedAt(index: number, input: unknown): Promise<Expected> {
    const { visible, expect } = present(this.steps[index], "step");
    const expected = await present(expect, "label")(input, truthForExpect(this.document));
    // What `compute` gives follows from the step's input, and not from a label.
    return visible.compute ? expected : { ...expected, reference: withSpellings(expected.reference, this.document) };
  }

  /** Whether an answer differs from its conditional truth. One that has no label does not. */
  async isWrong(done: { index: number; earlier: EarlierAnswers; input: unknown; answer: unknown }): Promise<boolean> {
    if (!this.steps[done.index]?.expect) return false;
    const { step, expected } = await this.turnOn(done.index, done.earlier, done.input);
    return (await step.compare(done.answer, expected.reference)).length > 0;
  }

  /** What later steps see of an answer. At a tool step this runs the tools. */
  outputOf(step: Step, answer: unknown): Promise<unknown> {
    return outputOf(step, answer, this.visibleSteps);
  }

  /**
   * How the last answer would differ from the absolute truth, if step `index` gave `answer` and all later ones were right.
   * Null where a perfect agent cannot tell. `output` saves running that step's tools again.
   */
  async outlook(
    index: number,
    earlier: EarlierAnswers,
    answer: unknown,
    output?: unknown,
  ): Promise<FullDifference[] | null> {
    const later = this.steps.slice(index + 1);
    if (later.length === 0) return this.differencesAtEnd(answer);
    if (!isAllLabelled(later) || this.shortfall?.length) return null;
    const turns = await this.after(index, earlier, answer, output);
    // A step that ignores its input would hide an unlabelled step's mistake here, and later be blamed for it.
    for (const turn of this.passes ? [] : turns) if (await this.ignoresInput(turn)) return null;
    return this.differencesAtEnd(turns.at(-1)?.expected.answer);
  }

  /** The step is not shown the document, and yet its right answer is the same whatever the earlier steps hand it. */
  async ignoresInput({ step, input, expected }: Turn): Promise<boolean> {
    const index = this.visibleSteps.findIndex(({ name }) => name === step.name);
    if (index === 0 || step.compute || showsDocument(step.data(input), this.document.text)) return false;
    try {
      return sameJson((await this.turnOn(index, {}, undefined)).expected.answer, expected.answer);
    } catch (error) {
      if (error instanceof ChainError) return false;
      throw error;
    }
  }

  /** Its way through the rest of the chain, if step `index` gave `answer`. */
  async after(index: number, earlier: EarlierAnswers, answer: unknown, output?: unknown): Promise<Turn[]> {
    const step = present(this.visibleSteps[index], "step");
    return this.walk(index + 1, withAnswer(earlier, step, output ?? (await this.outputOf(step, answer))));
  }

  private async walk(from: number, earlier: EarlierAnswers): Promise<Turn[]> {
    const turns: Turn[] = [];
    for (let index = from, answers = earlier; this.steps[index]?.expect; index++) {
      const turn = await this.turn(index, answers);
      turns.push(turn);
      answers = withAnswer(answers, turn.step, await this.outputOf(turn.step, turn.expected.answer));
    }
    return turns;
  }

  /** Its task at a stage, and its whole answer there as `form` gives each part. Undefined if it does not get that far. */
  at(
    maker: TaskMaker,
    form: (turn: Turn) => unknown = ({ expected }) => expected.answer,
  ): { task: Task; turn: Turn; answer: unknown } | undefined {
    const turns = this.turns.filter(({ step }) => maker.steps.some(({ name }) => name === step.name));
    const [turn] = turns;
    if (!turn || turns.length < maker.steps.length) return undefined;
    const answer = turns.length > 1 ? Object.fromEntries(turns.map((one) => [one.step.name, form(one)])) : form(turn);
    return { task: maker.taskFor(this.document.text, turn.answers, turn.input), turn, answer };
  }
}

export function showsDocument(data: string, text: string): boolean {
  return data.includes(text.trim()) || data.includes(JSON.stringify(text.trim()).slice(1, -1));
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

/** Finds each document's right last answer once. A document whose labels lead to none agrees with no other. */
export function finalAnswers(chain: Chain, timeLimit: TimeLimit): AnswerOf<Document> {
  const known = new Map<Document, unknown>();
  let steps: ChainStep[] | undefined;
  return async (document) => {
    steps ??= stepsFor(chain, [], timeLimit);
    if (known.has(document)) return known.get(document);
    const answer = await PerfectAgent.of(steps, document).then(
      ({ final }) => final?.answer,
      // The fault is reported if the document is ever graded.
      (error) => (error instanceof SetupError ? { unanswerable: document.text } : Promise.reject(error)),
    );
    known.set(document, answer);
    return answer;
  };
}
