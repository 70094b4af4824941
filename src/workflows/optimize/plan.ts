// All of a search that needs no server: its documents, each step's options with their examples, and one size for them all.

import { basename, dirname } from "node:path";
import type { Example } from "../../answer/mitigation.js";
import { choicesOf, type NamedSetup, type StepKeys } from "../../answer/setup/setup.js";
import { type BareStage, bareStages, briefsHash, divides, mostCalls } from "../../answer/stage.js";
import { fingerprint } from "../../base/json.js";
import { inTurn, present, sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { type Assembly, assemble } from "../../program/chain/assemble.js";
import type { ChainStep } from "../../program/chain/define/build-step.js";
import { visibleSteps } from "../../program/chain/define/build-step.js";
import type { Chain } from "../../program/chain/define/define-chain.js";
import { examplesAt } from "../../program/chain/examples.js";
import { PerfectAgent, stepsFor } from "../../program/chain/grade/perfect-agent.js";
import { isWritable } from "../../program/chain/grade/quick-checks.js";
import { mostPieces, tokenSizesOf } from "../../program/chain/sizes.js";
import { documentsToShow } from "../../stats/sample-size.js";
import type { TimeLimit } from "../../step/time-limit.js";
import { covering } from "../../teach/examples.js";
import { largestOf, type TokenSizes } from "../../teach/sizing.js";
import { type DocumentSplit, splitDocuments } from "./documents.js";
import { type Confirmation, noneFresh, readLedger } from "./ledger.js";
import { optionsFor } from "./options.js";
import type { OptimizeSettings } from "./settings.js";

export interface SearchPlan {
  chain: Chain;
  settings: OptimizeSettings;
  /** Where the set-up goes. */
  path: string;
  split: DocumentSplit;
  steps: ChainStep[];
  teachers: PerfectAgent[];
  tuners: PerfectAgent[];
  /** What all steps share. It lacks its sizes. */
  top: NamedSetup;
  options: StepKeys[][];
  sizes: TokenSizes;
  /** How many documents the confirmation wants. */
  docs: number;
  /** The most of those that it can get. */
  fresh: number;
  /** How many no search in the folder has used. Undefined if they are generated. */
  unused: number | undefined;
  /** The confirmations that the same command has begun before. */
  earlier: Confirmation[];
  /** Stands for what is asked of the search, so that the same command is known again. */
  asked: string;
  calls: { fewest: number; most: number };
  /** The chain with one option at one step. Each other step gets its cheapest that is sure to be well formed. */
  assemblyWith(top: NamedSetup, index: number, keys: StepKeys): Promise<Assembly>;
}

const LEAST_CONFIRMED = 40;

export const setupPathOf = ({ definition }: Chain, out: string | undefined): string =>
  out ?? `runs/${definition.name.replace(/[^\w-]+/g, "-")}.optimized.yaml`;

export const stemOfSetup = (path: string): string => path.replace(/\.(ya?ml|json)$/i, "");

/** A warning if so few documents cannot show the target. */
export function tooFewFor(target: number, docs: number): string[] {
  const needed = documentsToShow(target) ?? Infinity;
  return docs < needed
    ? [`Showing the target takes ${plural(needed, "fresh document")}, all passing, and this confirmation has ${docs}.`]
    : [];
}

export function stageUnder({ steps }: Pick<SearchPlan, "steps">, index: number, keys: StepKeys): BareStage {
  const chain = visibleSteps(steps);
  return present(bareStages(choicesOf({ steps: { [chain[index]?.name ?? ""]: keys } }, chain))[index], "step");
}

/** As a set-up holds them. */
export const frozen = (examples: readonly Example[]): StepKeys["example"] =>
  examples.map(({ data, answer }) => ({ data, answer }));

export async function planSearch(
  chain: Chain,
  models: readonly (string | undefined)[],
  settings: OptimizeSettings,
  timeLimit: TimeLimit,
): Promise<SearchPlan> {
  const path = setupPathOf(chain, settings.out);
  const split = await splitDocuments(chain, settings, dirname(path), timeLimit);
  const steps = stepsFor(chain, split.traps, timeLimit);
  const agents = visibleSteps(steps);
  const [teachers = [], tuners = [], longest = []] = await inTurn(
    [split.teach, split.tune, split.longest],
    (documents) => inTurn(documents, (document) => PerfectAgent.of(steps, document)),
  );

  const options = agents.map((step, index) => {
    const hasExamples = (ofPieces: boolean): boolean =>
      teachers.length > 0 &&
      teachers.every(
        ({ turns: { [index]: turn } }) =>
          turn && isWritable(turn) && (!ofPieces || step.split?.partsOf(turn.expected.written, turn.input)),
      );
    return optionsFor(step, agents, settings, { models, hasExamples }).flatMap((keys) => {
      if (!keys.examples) return keys;
      const stage = stageUnder({ steps }, index, keys);
      const examples = covering(examplesAt(stage, teachers), stage, keys.examples + Number(divides(stage)));
      return examples.length > 0 ? { ...keys, example: frozen(examples) } : [];
    });
  });
  const plain = options.map(
    (own) =>
      own.find(({ mitigation }) => mitigation === "code") ??
      own.find(({ mitigation }) => mitigation === "constrain") ??
      {},
  );
  const assemblyWith: SearchPlan["assemblyWith"] = (top, index, keys) =>
    assemble(
      chain,
      {
        ...top,
        steps: Object.fromEntries(agents.map(({ name }, at) => [name, (at === index ? keys : plain[at]) ?? {}])),
      },
      split.traps,
      timeLimit,
    );

  const top: NamedSetup = {
    source: "optimize",
    model: models[0],
    temperature: settings.temperature,
    think: settings.think,
  };
  const sizers = [...tuners, ...longest];
  const calls = { fewest: 0, most: 0 };
  const extents: TokenSizes[] = [];
  for (const [index, own] of options.entries()) {
    const each = await inTurn(own, async (keys) => {
      // With room for the examples of what it gets wrong.
      const roomy = keys.examples
        ? { ...keys, examples: undefined, example: [keys.example ?? [], keys.example ?? []].flat() }
        : keys;
      const { stages } = await assemblyWith(top, index, roomy);
      const stage = present(stages[index], "step");
      extents.push(tokenSizesOf([stage], sizers));
      const rest = steps.slice(index + 1).every(({ expect }) => expect)
        ? 0
        : sum(stages.slice(index + 1), (later) => mostCalls(later));
      return mostCalls(stage, mostPieces(stage, tuners)) + rest;
    });
    calls.fewest += tuners.length * (each[0] ?? 0);
    // Code gives the conditional truth, so where it comes first no other option is tried.
    calls.most +=
      each[0] === 0
        ? 0
        : tuners.length * sum(each, (one) => one) + (teachers.length + tuners.length) * Math.max(...each);
  }
  const docs = settings.docs ?? Math.max(LEAST_CONFIRMED, documentsToShow(settings.target) ?? 0);
  const briefs = briefsHash((await assemblyWith(top, 0, {})).stages);
  const tuned = split.tune.map(({ text }) => text);
  const asked = fingerprint([briefs, top, options, tuned, settings.countSlips, docs]);
  const earlier = readLedger(dirname(path)).confirmations.filter(
    (confirmation) => confirmation.file === basename(path) && confirmation.asked === asked,
  );
  const unused = await split.countUnused();
  const room = Math.max(unused ?? docs, ...earlier.map(({ documents }) => documents.length));
  if (room === 0) throw noneFresh(dirname(path));
  return {
    chain,
    settings,
    path,
    split,
    steps,
    teachers,
    tuners,
    top,
    options,
    sizes: largestOf(extents),
    docs,
    fresh: Math.min(docs, room),
    unused,
    earlier,
    asked,
    calls,
    assemblyWith,
  };
}
