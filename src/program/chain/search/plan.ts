// Plans the search of a chain without a server: each step's options with their examples, and the token sizes.

import { cutToAnswers } from "../../../answer/cut-example.js";
import type { Example } from "../../../answer/mitigation.js";
import { choicesOf, type NamedSetup, type StepKeys } from "../../../answer/setup/setup.js";
import { type BareStage, bareStages, divides, isByCode, mostCalls } from "../../../answer/stage.js";
import { areCopied } from "../../../base/in-text.js";
import { jsonText } from "../../../base/json.js";
import { groupBy, inTurn, present, sum } from "../../../base/lists.js";
import { estimateTokens } from "../../../models/estimate-tokens.js";
import { kindsIn } from "../../../search/mixes.js";
import type { SearchInputs } from "../../../search/searcher.js";
import { formOf, mapValues } from "../../../step/form.js";
import { covering } from "../../../teach/examples.js";
import { largestOf, type TokenSizes } from "../../../teach/sizing.js";
import { type Assembly, assemble } from "../assemble.js";
import { PROBES } from "../connect.js";
import { type ChainStep, visibleSteps } from "../define/build-step.js";
import type { Chain } from "../define/define-chain.js";
import { examplesAt } from "../examples.js";
import { PerfectAgent, stepsFor } from "../grade/perfect-agent.js";
import { isWritable } from "../grade/quick-checks.js";
import { mostPieces, perfectExchange, tokenSizesOf } from "../sizes.js";
import { optionsFor } from "./options.js";

export interface ChainPlan extends SearchInputs {
  chain: Chain;
  steps: ChainStep[];
  teachers: PerfectAgent[];
  tuners: PerfectAgent[];
  /** The top of the set-up, which all steps share. Its sizes are added once the models' limits are known. */
  top: NamedSetup;
  /** An option that needs a pool has the teaching documents for it, until the search gives it the real one. */
  options: StepKeys[][];
  /** About how many tokens an option takes on all the tuning documents. */
  priceOf(index: number, keys: StepKeys): Promise<number>;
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
  examples.map(cutToAnswers).map(({ data, answer }) => ({ data, answer }));

export const asPool = (examples: readonly Example[]): Example[] =>
  examples.map(({ data, answer, mark }) => ({ data, answer, mark }));

/** `near` shows as many examples as fit in about so many tokens. */
const NEAR = { tokens: 450, least: 2, most: 16 };
const REASONING_TOKENS = 120;

function neighboursFor(examples: readonly Example[]): number {
  const tokens = sum(examples.map(cutToAnswers), ({ data, answer }) => estimateTokens(data + jsonText(answer)));
  return Math.max(NEAR.least, Math.min(NEAR.most, Math.floor((NEAR.tokens * examples.length) / tokens)));
}

/** The keys of a step whose right values nearly always stand in its input. A choice is held by its schema already. */
function copiedAt(index: number, agents: readonly PerfectAgent[]): string[] {
  const labels: { key: string; value: unknown; text: string }[] = [];
  for (const {
    turns: { [index]: turn },
  } of agents) {
    if (!turn || !isWritable(turn)) continue;
    const text = turn.step.data(turn.input);
    mapValues(turn.expected.written, formOf(turn.schema), (value, { key, scalars }) => {
      if (value !== null && !scalars.some((choice) => choice.enum)) labels.push({ key, value, text });
    });
  }
  return [...groupBy(labels, ({ key }) => key)].flatMap(([key, own]) => (areCopied(own) ? key : []));
}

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
    const copied = copiedAt(index, [...teachers, ...tuners]);
    return optionsFor(step, visible, settings, { models, hasExamples }).flatMap((bare) => {
      const keys = { ...bare };
      for (const { needsOption, learnsFrom, options: own = {} } of kindsIn(bare.mitigation)) {
        if (needsOption && copied.length === 0) return [];
        if (needsOption) keys.copied = copied;
        if (learnsFrom !== "pool") continue;
        keys.pool = asPool(examplesAt(stageUnder({ steps }, index, {}), teachers));
        if ("neighbours" in own) keys.neighbours = neighboursFor(keys.pool);
      }
      if (!keys.examples) return keys;
      const stage = stageUnder({ steps }, index, keys);
      const examples = covering(examplesAt(stage, teachers), stage, keys.examples + Number(divides(stage)));
      return examples.length > 0 ? { ...keys, example: asSetupExamples(examples) } : [];
    });
  });
  const defaults = options.map(
    (own) =>
      own.find(({ mitigation }) => mitigation === "code") ??
      own.find(({ mitigation }) => mitigation?.replace(",repair", "") === "constrain") ??
      {},
  );
  const assemblyWith: ChainPlan["assemblyWith"] = (top, index, keys) => {
    const byStep = visible.map(({ name }, at) => [name, (at === index ? keys : defaults[at]) ?? {}]);
    return assemble(chain, { ...top, steps: Object.fromEntries(byStep) }, split.traps, timeLimit);
  };

  const { temperature, think, forbid } = settings;
  const top: NamedSetup = { source: "optimize", model: models[0], temperature, think, ...(forbid && { forbid }) };
  const priceOf: ChainPlan["priceOf"] = async (index, keys) => {
    const stage = present((await assemblyWith(top, index, keys)).stages[index], "step");
    // A mitigation that asks again only after an error is charged for the tokens that it turns out to take.
    const usual = stage.kinds.filter(({ name }) => !["repair", "guard"].includes(name));
    const calls = mostCalls(
      { ...stage, kinds: usual, mitigations: isByCode(stage) ? stage.mitigations : [] },
      mostPieces(stage, teachers),
    );
    const reasoning = stage.kinds.some(({ addsKey }) => addsKey) ? REASONING_TOKENS : 0;
    const sample = tuners.slice(0, PROBES).map((tuner) => perfectExchange(tuner, stage, "worker"));
    return (tuners.length * calls * sum(sample, ({ prompt, answer }) => prompt + answer + reasoning)) / sample.length;
  };
  const sizedBy = [...tuners, ...longest];
  const calls = { fewest: 0, most: 0 };
  const sizesOfOptions: TokenSizes[] = [];
  for (const [index, own] of options.entries()) {
    const mostOfEach = await inTurn(own, async (keys) => {
      // The examples are doubled, to leave room for those that the search adds from the option's own mistakes.
      const roomy = keys.examples
        ? { ...keys, examples: undefined, example: [keys.example ?? [], keys.example ?? []].flat() }
        : { ...keys, neighbours: keys.neighbours && 2 * keys.neighbours };
      const { stages } = await assemblyWith(top, index, roomy);
      const stage = present(stages[index], "step");
      sizesOfOptions.push(tokenSizesOf([stage], sizedBy));
      const rest = steps.slice(index + 1).every(({ expect }) => expect)
        ? 0
        : sum(stages.slice(index + 1), (later) => mostCalls(later));
      return mostCalls(stage, mostPieces(stage, tuners)) + rest;
    });
    calls.fewest += tuners.length * (mostOfEach[own[1]?.mitigation === "none" && mostOfEach[0] ? 1 : 0] ?? 0);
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
    priceOf,
  };
}
