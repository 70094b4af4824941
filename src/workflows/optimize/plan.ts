// Plans a search without a server: its documents, each step's options with their examples, and the token sizes.

import { basename, dirname } from "node:path";
import type { Example } from "../../answer/mitigation.js";
import { choicesOf, type NamedSetup, type StepKeys } from "../../answer/setup/setup.js";
import { type BareStage, bareStages, briefsHash, divides, mostCalls } from "../../answer/stage.js";
import { fingerprint } from "../../base/json.js";
import { inTurn, present, sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { type Assembly, assemble } from "../../program/chain/assemble.js";
import { type ChainStep, visibleSteps } from "../../program/chain/define/build-step.js";
import type { Chain } from "../../program/chain/define/define-chain.js";
import { examplesAt } from "../../program/chain/examples.js";
import { PerfectAgent, stepsFor } from "../../program/chain/grade/perfect-agent.js";
import { isWritable } from "../../program/chain/grade/quick-checks.js";
import { mostPieces, tokenSizesOf } from "../../program/chain/sizes.js";
import type { Watchdog } from "../../run/watchdog.js";
import { documentsToShow } from "../../stats/sample-size.js";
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
  /** The top of the set-up, which all steps share. Its sizes are added once the models' limits are known. */
  top: NamedSetup;
  options: StepKeys[][];
  sizes: TokenSizes;
  /** How many documents the confirmation wants. */
  docs: number;
  /** How many of those it can get. */
  fresh: number;
  /** How many no search in the folder has used. Undefined if they are generated. */
  unused: number | undefined;
  /** The confirmations that the same command has begun before. */
  earlier: Confirmation[];
  /** A hash of the search's inputs, by which a repeated command is recognised. */
  asked: string;
  calls: { fewest: number; most: number };
  /** The chain with one option at one step. The other steps use code or a constraint, so that they rarely stop. */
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

export const asSetupExamples = (examples: readonly Example[]): StepKeys["example"] =>
  examples.map(({ data, answer }) => ({ data, answer }));

export async function planSearch(
  chain: Chain,
  modelNames: readonly string[],
  settings: OptimizeSettings,
  watchdog?: Watchdog,
): Promise<SearchPlan> {
  // The mock has no name.
  const models = modelNames.length > 0 ? modelNames : [undefined];
  const timeLimit = watchdog?.timeLimit(settings.timeout) ?? { seconds: settings.timeout };
  const path = setupPathOf(chain, settings.out);
  const split = await splitDocuments(chain, settings, dirname(path), timeLimit);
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
  const assemblyWith: SearchPlan["assemblyWith"] = (top, index, keys) => {
    const byStep = visible.map(({ name }, at) => [name, (at === index ? keys : defaults[at]) ?? {}]);
    return assemble(chain, { ...top, steps: Object.fromEntries(byStep) }, split.traps, timeLimit);
  };

  const { temperature, think } = settings;
  const top: NamedSetup = { source: "optimize", model: models[0], temperature, think };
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
    sizes: largestOf(sizesOfOptions),
    docs,
    fresh: Math.min(docs, room),
    unused,
    earlier,
    asked,
    calls,
    assemblyWith,
  };
}
