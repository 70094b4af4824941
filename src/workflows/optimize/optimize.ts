// Finds a set-up step by step, freezes it, and confirms it once on documents that it has never seen.
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import type { RunLog } from "../../analysis/run-log.js";
import { type Summary, summarize } from "../../analysis/summary.js";
import { fingerprint } from "../../base/json.js";
import { inTurn } from "../../base/lists.js";
import { withoutUndefined } from "../../base/settings.js";
import type { Chain } from "../../chain/define-chain.js";
import { assemble } from "../../evaluation/assemble.js";
import { mockFor } from "../../evaluation/mock-run.js";
import { planChain, type RunInputs } from "../../evaluation/plan.js";
import { readyStages } from "../../evaluation/ready-stages.js";
import { runPlan } from "../../evaluation/run.js";
import { runSettings } from "../../evaluation/settings.js";
import { samplingFor } from "../../evaluation/sizing.js";
import { wordsHash } from "../../evaluation/untaught.js";
import type { NamedSetup, Setup } from "../../execution/setup.js";
import { checkSetupPath, readSetup, writeSetup } from "../../execution/setup-file.js";
import { briefsHash } from "../../execution/stage.js";
import type { Watchdog } from "../../execution/watchdog.js";
import { lockLog } from "../../log/lock.js";
import { Bench } from "./bench.js";
import { planSearch, type SearchPlan, tooFewFor } from "./plan.js";
import { type StepRace, searchSteps } from "./search.js";
import type { OptimizeSettings } from "./settings.js";

export interface OptimizeInputs extends Omit<RunInputs, "setup" | "audit" | "watchdog"> {
  /** Cheapest first. None for the mock. */
  modelNames: readonly string[];
  watchdog: Watchdog;
  onProgress?(what: string, done: number, total: number, unit?: string): void;
}

/** What `optimize --json` prints. */
export interface Optimized {
  /** The path of the set-up's file. */
  setup: string;
  /** `model` is null where code does the step. */
  steps: { name: string; model: string | null; mitigation: string }[];
  /** Without the two runs that follow it. A call that came from the cache counts at its original time. */
  search: { calls: number; seconds: number };
  confirmed: Summary;
  baseline: Summary;
  /** The lower confidence limit of the confirmed rate is at the target or above. */
  reached: boolean;
}

export interface Optimization {
  result: Optimized;
  races: StepRace[];
  runs: Record<"confirmed" | "baseline", { log: RunLog; path: string }>;
  warnings: string[];
}

export const setupPathOf = ({ definition }: Chain, out: string | undefined): string =>
  out ?? `runs/${definition.name.replace(/[^\w-]+/g, "-")}.optimized.yaml`;

export const stemOfSetup = (path: string): string => path.replace(/\.(ya?ml|json)$/i, "");

export function planFor(
  { chain, modelNames, watchdog }: Pick<OptimizeInputs, "chain" | "modelNames"> & { watchdog?: Watchdog },
  settings: OptimizeSettings,
): Promise<SearchPlan> {
  const patience = { seconds: settings.timeout, signal: watchdog?.signal, deadline: watchdog?.deadline };
  return planSearch(
    chain,
    modelNames.length > 0 ? modelNames : [undefined],
    settings,
    dirname(setupPathOf(chain, settings.out)),
    patience,
  );
}

/** It throws SearchStopped if the search does not get to its end. A confirmation that is cut short comes back incomplete. */
export async function optimize(inputs: OptimizeInputs, settings: OptimizeSettings): Promise<Optimization> {
  const path = setupPathOf(inputs.chain, settings.out);
  checkSetupPath(path);
  const plan = await planFor(inputs, settings);
  const unlock = await lockLog(path);
  try {
    // Until all is done, every reply is kept here, also of a server that names no digest.
    const unfinished = `${stemOfSetup(path)}.calls`;
    const { setup, races, cost } = await search(plan, inputs, unfinished);
    const { runs, warnings } = await confirm(plan, inputs, setup, path);
    const [confirmed, baseline] = [summarize(runs.confirmed.log), summarize(runs.baseline.log)];
    if ([confirmed, baseline].every(({ documents }) => documents.graded === documents.planned))
      rmSync(unfinished, { recursive: true, force: true });
    const steps = races.map(({ name, winner }, index) => ({
      name,
      model: confirmed.steps[index]?.model ?? null,
      mitigation: winner.keys.mitigation ?? "none",
    }));
    const reached = (confirmed.endToEnd.atLeast ?? -1) >= settings.target;
    return { result: { setup: path, steps, search: cost, confirmed, baseline, reached }, races, runs, warnings };
  } finally {
    unlock();
  }
}

async function search(plan: SearchPlan, inputs: OptimizeInputs, unfinished: string) {
  const { chain, settings, sides, extent } = plan;
  const { modelNames, signal, watchdog } = inputs;
  const infos = await inTurn(modelNames, async (name) =>
    (await inputs.models(name, "worker"))?.describe?.({ nativeTools: false, think: Boolean(settings.think) }, signal),
  );
  // One size for every option, so that the server loads a model once, and options share the calls that they have in common.
  const { maxTokens, context } = samplingFor(
    settings,
    extent,
    { ...extent, whole: 0 },
    Math.min(...infos.map((info) => info?.maxContext ?? Infinity)),
  ).sampling;
  const { source, ...top } = withoutUndefined({ ...plan.top, maxTokens, context });
  const mock = inputs.mock && (await mockFor(inputs.mock, plan.steps, plan.tuners));
  const access = { ...inputs, weights: settings.weights, standIn: mock?.model, unfinished };
  const bench = new Bench(settings.seed, watchdog, mock, settings.countSlips);
  const races = await searchSteps({
    ...{ plan, bench },
    stagesWith: async (index, keys) =>
      (await readyStages(await plan.assemblyWith({ ...top, source }, index, keys), access)).stages,
    onTry: (what, done, total) => inputs.onProgress?.(`search at ${what}`, done, total, "documents"),
  });

  const own = ({ model, ...keys }: StepRace["winner"]["keys"]) =>
    model === top.model || model === undefined ? keys : { model, ...keys };
  const setup: Setup = { ...top, steps: Object.fromEntries(races.map(({ name, winner }) => [name, own(winner.keys)])) };
  const { stages } = await assemble(chain, setup, sides.traps, {});
  const digests = modelNames.flatMap((name, index) => (infos[index]?.digest ? [[name, infos[index].digest]] : []));
  const taughtTexts = [...sides.teach, ...sides.tune].map(({ text }) => wordsHash(text));
  const measured = {
    chain: chain.definition.name,
    prompts: briefsHash(stages),
    digests: Object.fromEntries(digests),
    taughtTexts,
    taughtSeeds: sides.seeds,
  };
  return { setup: { ...setup, measured }, races, cost: bench.cost };
}

/** The file itself is what runs. Its documents follow from all that it holds, so another set-up gets other ones. */
async function confirm(
  plan: SearchPlan,
  inputs: OptimizeInputs,
  setup: Setup,
  path: string,
): Promise<Pick<Optimization, "runs" | "warnings">> {
  const { settings, sides } = plan;
  const key = fingerprint([setup, plan.docs, plan.chain.definition.version, inputs.mock], 8);
  const { seed, cases } = sides.confirm(key, plan.docs, plan.asked);
  writeSetup(path, setup);
  const docs = cases?.length ?? plan.docs;
  const chain = cases
    ? { ...plan.chain, definition: { ...plan.chain.definition, generate: undefined, cases } }
    : plan.chain;
  const listed = cases && {
    documents: undefined,
    text: undefined,
    id: undefined,
    hard: false,
    traps: [],
    items: undefined,
  };

  const runWith = async (name: string, own: NamedSetup, count: number) => {
    const run = await planChain(
      { ...inputs, chain, setup: own },
      runSettings.parse({ ...settings, ...listed, seed, docs: count }),
    );
    const logPath = `${stemOfSetup(path)}.${key}.${name}.jsonl`;
    return {
      path: logPath,
      log: await runPlan(run, logPath, inputs.watchdog, (...counts) => inputs.onProgress?.(name, ...counts)),
    };
  };
  const confirmed = await runWith("confirmed", readSetup(path), docs);
  const { model, temperature, think } = setup;
  const baseline = await runWith(
    "baseline",
    withoutUndefined({ model, temperature, think }),
    Math.min(docs, settings.baselineDocs),
  );
  return { runs: { confirmed, baseline }, warnings: tooFewFor(settings.target, docs) };
}
