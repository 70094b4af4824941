// Finds a set-up step by step, freezes it, and confirms it once on documents that it has never seen.

import { dirname } from "node:path";
import { answeredAmong } from "../../analysis/summary/confidence.js";
import { type Summary, summarize } from "../../analysis/summary/summary.js";
import { checkSetupPath, stemOfSetup, writeSetup } from "../../answer/setup/setup-file.js";
import { inTurn } from "../../base/lists.js";
import type { Listed } from "../../documents/document.js";
import { lockLog } from "../../log/lock.js";
import type { ModelInfo } from "../../models/model.js";
import { removeReplyFolder, replyFolderFor } from "../../models/reply-folder.js";
import { withFigures } from "../../run/freeze.js";
import type { StepRace } from "../../search/contest.js";
import type { Holdout } from "../../search/documents.js";
import type { DoubtfulLabel } from "../../search/doubtful-labels.js";
import { passedByNearestRow } from "../../search/doubtful-labels.js";
import type { Confirmation } from "../../search/ledger.js";
import { noneFresh, record } from "../../search/ledger.js";
import type { ReviewResult } from "../../search/review.js";
import { planReview, testReview } from "../../search/review.js";
import type { FoundSetup } from "../../search/searcher.js";
import type { OptimizeSettings } from "../../search/settings.js";
import type { TryCost } from "../../search/trials.js";
import { Trials } from "../../search/trials.js";
import { boundHash } from "../apply/identity.js";
import { type ConfirmInputs, confirm, type Runs } from "./confirm.js";
import type { Searched } from "./plan.js";
import { planSearch, type SearchPlan, setupPathOf, tooFewFor } from "./plan.js";

type OptimizeInputs = ConfirmInputs & Searched;

/** What `optimize --json` prints. */
export interface Optimized {
  /** The path of the set-up's file. */
  setup: string;
  /** `model` is null where code does the step. */
  steps: { name: string; model: string | null; mitigation: string }[];
  /** The cost of the search, without the two runs after it. A cached call counts at its original time. */
  search: TryCost;
  confirmed: Summary;
  baseline: Summary;
  /** The lower confidence limit of the confirmed rate is at the target or above. */
  reached: boolean;
  /** Under --max-error, once the confirmation is complete. */
  review: ReviewResult | null;
  /** How many fresh documents pass on the labels of the most similar row, with no model. Null for generated ones. */
  nearestRow: { passed: number; total: number } | null;
  doubtfulLabels: DoubtfulLabel[];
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
  const path = setupPathOf(inputs.subject, settings.out);
  checkSetupPath(path);
  const plan = await planSearch(inputs, settings, inputs.watchdog);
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
    const { found, cost } = await search(plan, inputs, infos, replyFolder, await setAside(plan, earlier));
    const { maxError } = settings;
    const rules = maxError && planReview(found.tuned, { tuning: plan.split.tune.length, fresh: plan.fresh }, maxError);
    // Until a threshold is shown, the set-up accepts nothing.
    if (rules) found.setup.review = { maxError, ...rules.rule };
    const { runs, isFinished, setup, program, documents } = await confirm(plan, inputs, found, earlier);
    if (isFinished) removeReplyFolder(replyFolder);
    const [confirmed, baseline] = [summarize(runs.confirmed.log), summarize(runs.baseline.log)];
    const answers = answeredAmong([...runs.confirmed.log.trials.values()]);
    const review = rules && isFinished ? testReview(rules, answers, confirmed.endToEnd.total) : null;
    const shown = setup.review && {
      ...setup.review,
      threshold: review?.threshold ?? undefined,
      holdsFor: boundHash(program),
    };
    if (isFinished) writeSetup(path, withFigures({ ...setup, review: shown }, confirmed));
    const steps = Object.entries(setup.steps ?? {}).map(([name, { mitigation = "none" }]) => ({
      name,
      model: confirmed.steps.find((step) => step.name === name)?.model ?? null,
      mitigation,
    }));
    const reached = (confirmed.endToEnd.atLeast ?? -1) >= settings.target;
    return {
      result: {
        setup: path,
        steps,
        search: cost,
        confirmed,
        baseline,
        reached,
        review,
        nearestRow: await nearestRow(plan, documents),
        doubtfulLabels: plan.doubtfulLabels,
      },
      races: found.races,
      runs,
      unusedDocuments: await plan.split.countUnused(),
      warnings: [...plan.split.warnings, ...tooFewFor(settings.target, confirmed.documents.planned)],
    };
  } finally {
    unlock();
  }
}

/** The documents that will confirm, which the search must not see in a pool. Generated ones are drawn only afterwards. */
async function setAside({ split, docs, unused }: SearchPlan, earlier: readonly Confirmation[]): Promise<Listed[]> {
  const begun = earlier.at(-1);
  const again = begun && split.drawAgain(begun, docs)?.cases;
  return again ?? (unused ? (await split.draw("", docs)).cases : undefined) ?? [];
}

async function nearestRow({ split, answerOf }: SearchPlan, { cases = [] }: Holdout): Promise<Optimized["nearestRow"]> {
  const taken = new Set(cases);
  const documents = split.all.filter((document) => taken.has(document));
  if (documents.length === 0) return null;
  return { passed: await passedByNearestRow(documents, split.poolWithout(cases), answerOf), total: documents.length };
}

async function search(
  plan: SearchPlan,
  inputs: OptimizeInputs,
  infos: readonly (ModelInfo | undefined)[],
  replyFolder: string,
  confirming: readonly Listed[],
): Promise<{ found: FoundSetup; cost: TryCost }> {
  const trials = new Trials(inputs.watchdog);
  const found = await plan.run({
    access: { ...inputs, weights: plan.settings.weights, replyFolder },
    mock: inputs.mock,
    infos,
    pool: () => plan.split.poolWithout(confirming),
    trials,
    onTry: (what, done, total) => inputs.onProgress?.(`search at ${what}`, done, total, "documents"),
  });
  const digests = inputs.modelNames.flatMap((name, index) =>
    infos[index]?.digest ? [[name, infos[index].digest]] : [],
  );
  const measured = {
    chain: plan.subject.definition.name,
    prompts: found.promptsHash,
    digests: Object.fromEntries(digests),
    taughtTexts: plan.split.marks,
    taughtSeeds: plan.split.seeds,
  };
  return { found: { ...found, setup: { ...found.setup, measured } }, cost: trials.cost };
}
