import type { Example } from "../answering/mitigation.js";
import { SetupError } from "../base/errors.js";
import { oneTo } from "../base/lists.js";
import type { Step } from "../chain/build-step.js";
import type { Chain } from "../chain/define-chain.js";
import { requireOwnDocuments, sampleDocumentOf } from "../documents/source.js";
import type { BareStage } from "../execution/stage.js";
import { writtenForm } from "../grading/corruptions.js";
import { PerfectAgent } from "../grading/perfect-agent.js";

const SEEDS_TRIED = 50;

/** A stage's example from the chain's sample document. A generator may make that text again, so it also gives a spare. */
export async function examplesFrom(chain: Chain, steps: readonly Step[]): Promise<(stage: BareStage) => Example[]> {
  requireOwnDocuments(chain, "its examples");
  const sample = sampleDocumentOf(chain);
  const teachers = [await PerfectAgent.of(steps, sample)];
  const seed = oneTo(chain.definition.generate ? SEEDS_TRIED : 0).find(
    (other) => sampleDocumentOf(chain, other).text !== sample.text,
  );
  if (seed !== undefined) teachers.push(await PerfectAgent.of(steps, sampleDocumentOf(chain, seed)));
  return (stage) =>
    teachers.map((teacher) => {
      const { text } = teacher.document;
      const known = teacher.at(stage, writtenForm);
      if (known) return { data: known.task.data, answer: known.answer, document: text };
      const labelled = teacher.turns.map(({ step }) => step.name).join("+");
      throw new SetupError(
        `example needs a right answer to ${stage.steps[0].name}, and no labels lead to one. Write that step's example in a set-up${labelled && `, or use example:${labelled}`}.`,
      );
    });
}
