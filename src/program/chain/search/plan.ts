// Plans the search of a chain without a server: each step's options with their examples, and the token sizes.

import type { Example } from "../../../answer/mitigation.js";
import { choicesOf, type NamedSetup, type StepKeys } from "../../../answer/setup/setup.js";
import { type BareStage, bareStages, divides, mostCalls } from "../../../answer/stage.js";
import { inTurn, present, sum } from "../../../base/lists.js";
import type { SearchInputs } from "../../../search/searcher.js";
import { covering } from "../../../teach/examples.js";
import { largestOf, type TokenSizes } from "../../../teach/sizing.js";
import { type Assembly, assemble } from "../assemble.js";
import { type ChainStep, visibleSteps } from "../define/build-step.js";
import type { Chain } from "../define/define-chain.js";
import { examplesAt } from "../examples.js";
import { PerfectAgent, stepsFor } from "../grade/perfect-agent.js";
import { isWritable } from "../grade/quick-checks.js";
import { mostPieces, tokenSizesOf } from "../sizes.js";
import { optionsFor } from "./options.js";

export interface ChainPlan extends SearchInputs {
  chain: Chain;
  steps: ChainStep[];
  teachers: PerfectAgent[];
  tuners: PerfectAgent[];
  /** The top of the set-up, which all steps share. Its sizes are added once the models' limits are known. */
  top: NamedSetup;
  options: StepKeys[][];
  sizes: TokenSizes;
  calls: { fewest: number; most: number };
  /** The chain with one option at one step. The other steps use code or a constraint, so that they rarely stop. */
  assemblyWith(top: NamedSetup, index: number, keys: StepKeys): Promise<Assembly>;
}

export function stageUnder({ steps }: Pick<ChainPlan, "steps">, index: number, keys: StepKeys): BareStage {
  const chain = visibleSteps(steps);
  return present(bareStages(choicesOf({ steps: { [chain[index]?.name ?? ""]: keys } }, chain))[index], "step");
}

export const asSetupExamples = (examples: readonly Example[]): StepKeys["example"] =>
  examples.map(({ data, answer }) => ({ data, answer }));

export async function planChain(chain: Chain, inputs: SearchInputs): Promise<ChainPlan> {
  const { settings, split, models, timeLimit } = inputs;
  const steps = stepsFor(chain, split.traps, timeLimit);
  const visible = visibleSteps(steps);
  const [teachers = [], tuners = [], longest = []] = await inTurn(
    [split.teach, split.tune, split.longest],
    (documents) => inTurn(documents, (document) => PerfectAgent.of(steps, document)),
  );

  const options = visible.map((step, index) => {
    const hasExamples = (ofPieces: boolean): boolean =>
      teachers.length > 0 &&
      teachers.every(
        ({ turns: { [index]: turn } }) =>
          turn && isWritable(turn) && (!ofPieces || step.split?.partsOf(turn.expected.written, turn.input)),
      );
    return optionsFor(step, visible, settings, { models, hasExamples }).flatMap((keys) => {
      if (!keys.examples) return keys;
      const stage = stageUnder({ steps }, index, keys);
      const examples = covering(examplesAt(stage, teachers), stage, keys.examples + Number(divides(stage)));
      return examples.length > 0 ? { ...keys, example: asSetupExamples(examples) } : [];
    });
  });
  const defaults = options.map(
    (own) =>
      own.find(({ mitigation }) => mitigation === "code") ??
      own.find(({ mitigation }) => mitigation === "constrain") ??
      {},
  );
  const assemblyWith: ChainPlan["assemblyWith"] = (top, index, keys) => {
    const byStep = visible.map(({ name }, at) => [name, (at === index ? keys : defaults[at]) ?? {}]);
    return assemble(chain, { ...top, steps: Object.fromEntries(byStep) }, split.traps, timeLimit);
  };

  const { temperature, think, forbid } = settings;
  const top: NamedSetup = { source: "optimize", model: models[0], temperature, think, ...(forbid && { forbid }) };
  const sizedBy = [...tuners, ...longest];
  const calls = { fewest: 0, most: 0 };
  const sizesOfOptions: TokenSizes[] = [];
  for (const [index, own] of options.entries()) {
    const mostOfEach = await inTurn(own, async (keys) => {
      // The examples are doubled, to leave room for those that the search adds from the option's own mistakes.
      const roomy = keys.examples
        ? { ...keys, examples: undefined, example: [keys.example ?? [], keys.example ?? []].flat() }
        : keys;
      const { stages } = await assemblyWith(top, index, roomy);
      const stage = present(stages[index], "step");
      sizesOfOptions.push(tokenSizesOf([stage], sizedBy));
      const rest = steps.slice(index + 1).every(({ expect }) => expect)
        ? 0
        : sum(stages.slice(index + 1), (later) => mostCalls(later));
      return mostCalls(stage, mostPieces(stage, tuners)) + rest;
    });
    calls.fewest += tuners.length * (mostOfEach[0] ?? 0);
    // Code is always right for its input, so where it is the first option no other is tried.
    if (mostOfEach[0] === 0) continue;
    calls.most += tuners.length * sum(mostOfEach, (most) => most);
    // The winner may then run on the teaching documents, and race once more with examples of its mistakes.
    calls.most += (teachers.length + tuners.length) * Math.max(...mostOfEach);
  }
  return {
    ...inputs,
    chain,
    steps,
    teachers,
    tuners,
    top,
    options,
    sizes: largestOf(sizesOfOptions),
    calls,
    assemblyWith,
  };
}
