import type { Example } from "../answering/mitigation.js";
import { oneTo } from "../base/lists.js";
import type { Step } from "../chain/build-step.js";
import type { Chain } from "../chain/define-chain.js";
import { sampleDocumentOf } from "../documents/source.js";
import type { BareStage } from "../execution/stage.js";
import { writtenForm } from "../grading/corruptions.js";
import { PerfectAgent } from "../grading/perfect-agent.js";

const SEEDS_TRIED = 50;

/** A stage's example from the chain's sample document. A generator may make that text again, so it also gives a spare. */
export async function examplesFrom(chain: Chain, steps: readonly Step[]): Promise<(stage: BareStage) => Example[]> {
  const sample = sampleDocumentOf(chain);
  const teachers = [await PerfectAgent.of(steps, sample)];
  const seed = oneTo(chain.definition.generate ? SEEDS_TRIED : 0).find(
    (other) => sampleDocumentOf(chain, other).text !== sample.text,
  );
  if (seed !== undefined) teachers.push(await PerfectAgent.of(steps, sampleDocumentOf(chain, seed)));
  return (stage) =>
    teachers.map((teacher) => {
      const { text } = teacher.document;
      const { answers, answer } = teacher.at(stage.steps, writtenForm);
      return { data: stage.taskFor(text, answers).data, answer, document: text };
    });
}
