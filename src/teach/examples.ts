import type { Example } from "../answer/mitigation.js";
import { type BareStage, divides } from "../answer/stage.js";
import { SetupError } from "../base/errors.js";
import { leavesOf, valueAt } from "../base/json.js";
import { inTurn, oneTo, sum } from "../base/lists.js";
import { markOf } from "../base/near-copies/marks.js";
import type { Document } from "../documents/document.js";
import { requireOwnDocuments, sampleDocumentOf } from "../documents/source.js";
import { writtenForm, writtenParts } from "../grade/corruptions.js";
import type { ChainStep } from "../program/chain/define/build-step.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import { PerfectAgent } from "../program/chain/grade/perfect-agent.js";
import { type Form, formOf } from "../step/form.js";

const SEEDS_TRIED = 50;
const GENERATED_TEACHERS = 24;

/** A stage that shows one whole example takes it from the chain's sample document. Any other chooses among several. */
const chooses = (stage: BareStage): boolean => stage.choice.examples > 1 || divides(stage);

/** The listed cases that teach these stages, and so are not graded: the last of the list, one for each example. */
export function teachingCases(chain: Chain, examples: number): Document[] {
  return oneTo(Math.min(examples, chain.definition.cases?.length ?? 1)).map((place) =>
    sampleDocumentOf(chain, place - 1),
  );
}

/** Each stage's examples. A generator may make an example's text again, so there is also a spare. */
export async function examplesFrom(
  chain: Chain,
  steps: readonly ChainStep[],
  stages: readonly BareStage[],
): Promise<(stage: BareStage) => Example[]> {
  requireOwnDocuments(chain, "its examples");
  const { generate } = chain.definition;
  const documents = new Map<string, Document>();
  const wanted = stages.some(chooses) ? GENERATED_TEACHERS : 2;
  for (let seed = 0; generate && seed <= SEEDS_TRIED && documents.size < wanted; seed++) {
    const document = sampleDocumentOf(chain, seed);
    if (!documents.has(document.text)) documents.set(document.text, document);
  }
  const most = Math.max(...stages.map(({ choice }) => choice.examples));
  const teachers = await inTurn(generate ? documents.values() : teachingCases(chain, most), (document) =>
    PerfectAgent.of(steps, document),
  );
  return (stage) =>
    chooses(stage)
      ? covering(
          examplesAt(stage, generate ? teachers : teachers.slice(0, stage.choice.examples)),
          stage,
          stage.choice.examples + 1,
        )
      : examplesAt(stage, teachers.slice(0, generate ? 2 : 1));
}

/** Every example that these perfect agents give: one for each document, or under `split` for each piece. */
export function examplesAt(stage: BareStage, teachers: readonly PerfectAgent[]): Example[] {
  return teachers.flatMap((teacher) => {
    const { text: document } = teacher.document;
    const known = teacher.at(stage, writtenForm);
    if (!known) {
      const labelled = teacher.turns.map(({ step }) => step.name).join("+");
      throw new SetupError(
        `example needs a right answer to ${stage.steps[0].name}, and no labels lead to one. Write that step's example in a set-up${labelled && `, or use example:${labelled}`}.`,
      );
    }
    const { task, turn, answer } = known;
    const { split } = turn.step;
    const mark = markOf(document, teacher.final?.answer);
    if (!split || !divides(stage)) return { data: task.data, answer, document, mark };
    const parts = writtenParts(turn);
    return split
      .of(turn.input)
      .map((piece, index) => ({ data: split.step.data(piece), answer: parts[index], document, mark }));
  });
}

/** An enum's value is worth more than a way of writing a figure. */
const WORTH = { value: 10, form: 1 };

function traitsOf({ data, answer }: Example, form: Form): [trait: string, worth: number][] {
  const values = leavesOf(answer).flatMap(({ path }): [string, number][] => {
    const value = valueAt(answer, path);
    const isChoice =
      typeof value === "boolean" || path.reduce((part, key) => part.at(key), form).members.includes(value);
    return isChoice ? [[`${path.filter((key) => typeof key === "string")}=${value}`, WORTH.value]] : [];
  });
  // "22 March 2026" is "9 a 9", and "€1.234,50" is "€9.9,9".
  const pattern = data.replace(/\p{L}+/gu, "a").replace(/\d+/g, "9");
  const forms = [...pattern.matchAll(/(?=(.{0,2}9.{0,4}))/g)].map(([, around]): [string, number] => [
    `form ${around}`,
    WORTH.form,
  ]);
  return [...new Map([...values, ...forms])];
}

/** The next example is always the one that shows most that is still new, or else most of what has been shown least. */
export function covering(all: readonly Example[], stage: BareStage, count: number): Example[] {
  const form = formOf((divides(stage) && stage.steps[0].split?.step.jsonSchema) || stage.brief.schema);
  const left = [...new Map(all.map((example) => [example.data, example])).values()].map((example) => ({
    example,
    traits: traitsOf(example, form),
  }));
  const shown = new Map<string, number>();
  const novelty = ({ traits }: (typeof left)[number]): number =>
    sum(traits, ([trait, worth]) => worth / 20 ** (shown.get(trait) ?? 0));
  return oneTo(Math.min(count, left.length)).flatMap(() => {
    const scores = left.map(novelty);
    const [best] = left.splice(scores.indexOf(Math.max(...scores)), 1);
    for (const [trait] of best?.traits ?? []) shown.set(trait, (shown.get(trait) ?? 0) + 1);
    return best?.example ?? [];
  });
}
