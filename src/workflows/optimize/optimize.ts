// Finds a set-up step by step, freezes it, and confirms it once on documents that it has never seen.

import { dirname } from "node:path";
import { type Summary, summarize } from "../../analysis/summary/summary.js";
import { Connections } from "../../answer/connection.js";
import type { Setup } from "../../answer/setup/setup.js";
import { checkSetupPath } from "../../answer/setup/setup-file.js";
import { briefsHash } from "../../answer/stage.js";
import { inTurn } from "../../base/lists.js";
import { withoutUndefined } from "../../base/settings.js";
import { lockLog } from "../../log/lock.js";
import type { ModelInfo } from "../../models/model.js";
import { removeReplyFolder, replyFolderFor } from "../../models/reply-folder.js";
import { assemble } from "../../program/chain/assemble.js";
import { connectChain } from "../../program/chain/connect.js";
import { chainMock } from "../../program/chain/grade/answer-keys.js";
import { samplingFor } from "../../teach/sizing.js";
import { type ConfirmInputs, confirm, type Runs } from "./confirm.js";
import { noneFresh, record } from "./ledger.js";
import { OptionTester } from "./option-tester.js";
import { planSearch, type SearchPlan, setupPathOf, stemOfSetup, tooFewFor } from "./plan.js";
import { type StepRace, searchSteps } from "./search.js";
import type { OptimizeSettings } from "./settings.js";

export interface OptimizeInputs extends ConfirmInputs {
  /** Cheapest first. None for the mock. */
  modelNames: readonly string[];
}

/** What `optimize --json` prints. */
export interface Optimized {
  /** The path of the set-up's file. */
  setup: string;
  /** `model` is null where code does the step. */
  steps: { name: string; model: string | null; mitigation: string }[];
  /** The cost of the search, without the two runs after it. A cached call counts at its original time. */
  search: { calls: number; seconds: number };
  confirmed: Summary;
  baseline: Summary;
  /** The lower confidence limit of the confirmed rate is at the target or above. */
  reached: boolean;
}

export interface Optimization {
  result: Optimized;
  races: StepRace[];
  runs: Runs;
  /** How many documents no search in the folder has used. Undefined where they are generated. */
  unusedDocuments?: number;
  warnings: string[];
}

/** Throws SearchStopped if the search is cut short. A confirmation that is cut short is returned incomplete. */
export async function optimize(inputs: OptimizeInputs, settings: OptimizeSettings): Promise<Optimization> {
  const path = setupPathOf(inputs.chain, settings.out);
  checkSetupPath(path);
  const plan = await planSearch(inputs.chain, inputs.modelNames, settings, inputs.watchdog);
  const unlock = await lockLog(path);
  try {
    const { modelNames, signal } = inputs;
    const needs = { nativeTools: false, think: Boolean(settings.think) };
    const infos = await inTurn(modelNames, async (name) =>
      (await inputs.models(name, "worker"))?.describe?.(needs, signal),
    );
    // Only a digest shows that a finished confirmation was made with today's weights.
    const hasDigests = settings.weights !== undefined || infos.every((info) => info?.digest !== undefined);
    const earlier = plan.earlier.filter(({ isFinished }) => hasDigests || !isFinished);
    if (plan.unused === 0 && earlier.length === 0) throw noneFresh(dirname(path));
    // The documents are recorded as used before the first call, so that they stay used however the search ends.
    if (plan.unused !== undefined) record(dirname(path), plan.split.marks);

    // Keeps the replies that the cache does not take, so that an interrupted search repeats no call.
    const replyFolder = replyFolderFor(stemOfSetup(path));
    const { setup, races, cost } = await search(plan, inputs, infos, replyFolder);
    const { runs, isFinished } = await confirm(plan, inputs, setup, earlier);
    if (isFinished) removeReplyFolder(replyFolder);
    const [confirmed, baseline] = [summarize(runs.confirmed.log), summarize(runs.baseline.log)];
    const steps = races.map(({ name, winner }, index) => ({
      name,
      model: confirmed.steps[index]?.model ?? null,
      mitigation: winner.keys.mitigation ?? "none",
    }));
    const reached = (confirmed.endToEnd.atLeast ?? -1) >= settings.target;
    return {
      result: { setup: path, steps, search: cost, confirmed, baseline, reached },
      races,
      runs,
      unusedDocuments: await plan.split.countUnused(),
      warnings: [...plan.split.warnings, ...tooFewFor(settings.target, confirmed.documents.planned)],
    };
  } finally {
    unlock();
  }
}

async function search(
  plan: SearchPlan,
  inputs: OptimizeInputs,
  infos: readonly (ModelInfo | undefined)[],
  replyFolder: string,
) {
  const { chain, settings, split, sizes } = plan;
  const { modelNames, watchdog } = inputs;
  const maxContext = Math.min(...infos.map((info) => info?.maxContext ?? Infinity));
  // All options get the same sizes, so that the server loads a model once, and equal calls are shared.
  const { maxTokens, context } = samplingFor(settings, sizes, { ...sizes, whole: 0 }, maxContext).sampling;
  const { source, ...top } = withoutUndefined({ ...plan.top, maxTokens, context });
  const mock = inputs.mock && (await chainMock(inputs.mock, plan.steps, plan.tuners));
  const connections = new Connections({ ...inputs, weights: settings.weights, standIn: mock, replyFolder });
  const tester = new OptionTester(settings.seed, watchdog, mock, settings.countSlips);
  const races = await searchSteps({
    plan,
    tester,
    stagesWith: async (index, keys) =>
      (await connectChain(await plan.assemblyWith({ ...top, source }, index, keys), connections)).program.stages,
    onTry: (what, done, total) => inputs.onProgress?.(`search at ${what}`, done, total, "documents"),
  });

  const withoutTopModel = ({ model, ...keys }: StepRace["winner"]["keys"]) =>
    model === top.model || model === undefined ? keys : { model, ...keys };
  const steps = Object.fromEntries(races.map(({ name, winner }) => [name, withoutTopModel(winner.keys)]));
  const setup: Setup = { ...top, steps };
  const { stages } = await assemble(chain, setup, split.traps, {});
  const digests = modelNames.flatMap((name, index) => (infos[index]?.digest ? [[name, infos[index].digest]] : []));
  const measured = {
    chain: chain.definition.name,
    prompts: briefsHash(stages),
    digests: Object.fromEntries(digests),
    taughtTexts: split.marks,
    taughtSeeds: split.seeds,
  };
  return { setup: { ...setup, measured }, races, cost: tester.cost };
}
