import type { MitigationInputs } from "../answering/mitigation.js";
import type { TaskMaker } from "../answering/task.js";
import { oneTo, present } from "../base/lists.js";
import type { Step } from "../chain/build-step.js";
import type { Chain } from "../chain/define-chain.js";
import { sameText, sampleDocumentOf } from "../documents/source.js";
import { writtenForm } from "../grading/corruptions.js";
import { PerfectAgent } from "../grading/perfect-agent.js";

const SEEDS_TRIED = 50;

/** Worked examples from the chain's sample document. A generator may make that very text again, which then gets another. */
export async function examplesFrom(
  chain: Chain,
  steps: readonly Step[],
  makers: readonly TaskMaker[],
): Promise<MitigationInputs["exampleFor"]> {
  const sample = sampleDocumentOf(chain);
  const first = await PerfectAgent.of(steps, sample);
  const seed = oneTo(chain.definition.generate ? SEEDS_TRIED : 0).find(
    (other) => !sameText(sampleDocumentOf(chain, other).text, sample.text),
  );
  const spare = seed === undefined ? undefined : await PerfectAgent.of(steps, sampleDocumentOf(chain, seed));

  return (task) => {
    const teacher = spare && sameText(first.document.text, task.document) ? spare : first;
    const { answers, answer } = teacher.at(task.steps, writtenForm);
    const maker = present(
      makers.find((candidate) => candidate.steps[0] === task.steps[0]),
      "task",
    );
    return { data: maker.taskFor(teacher.document.text, answers).data, written: answer };
  };
}
