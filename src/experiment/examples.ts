import type { Supplies } from "../agent/mitigation.js";
import type { TaskMaker } from "../agent/task.js";
import { oneTo, present } from "../base/lists.js";
import type { Step } from "../chain/build-step.js";
import type { Chain } from "../chain/define-chain.js";
import { writtenForm } from "../mock/corruptions.js";
import { sameText, specimenOf } from "./document-source.js";
import { PerfectAgent } from "./perfect-agent.js";

const SEEDS_TRIED = 50;

/** Worked examples from the chain's specimen. A generator may make that very text again, which then gets another. */
export async function examplesFrom(
  chain: Chain,
  steps: readonly Step[],
  makers: readonly TaskMaker[],
): Promise<Supplies["exampleFor"]> {
  const specimen = specimenOf(chain);
  const first = await PerfectAgent.of(steps, specimen);
  const seed = oneTo(chain.definition.generate ? SEEDS_TRIED : 0).find(
    (other) => !sameText(specimenOf(chain, other).text, specimen.text),
  );
  const spare = seed === undefined ? undefined : await PerfectAgent.of(steps, specimenOf(chain, seed));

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
