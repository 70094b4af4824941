import type { Example } from "../../answer/mitigation.js";
import { type BareStage, divides } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { inTurn } from "../../base/lists.js";
import { markOf } from "../../base/near-copies/marks.js";
import type { Document } from "../../documents/document.js";
import { requireOwnDocuments, sampleDocumentOf } from "../../documents/source.js";
import { writtenForm, writtenParts } from "../../grade/question.js";
import { covering } from "../../teach/examples.js";
import { teachingCases } from "../../teach/holdout.js";
import type { ChainStep } from "./define/build-step.js";
import type { Chain } from "./define/define-chain.js";
import { PerfectAgent } from "./grade/perfect-agent.js";

const SEEDS_TRIED = 50;
const GENERATED_TEACHERS = 24;

/** A stage that shows one whole example takes it from the chain's sample document. Any other chooses among several. */
const chooses = (stage: BareStage): boolean => stage.choice.examples > 1 || divides(stage);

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
  return (stage) => {
    if (!chooses(stage)) return examplesAt(stage, teachers.slice(0, generate ? 2 : 1));
    const { examples } = stage.choice;
    return covering(examplesAt(stage, generate ? teachers : teachers.slice(0, examples)), stage, examples + 1);
  };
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
