import type { ReadyStage } from "../answer/requests.js";
import type { NamedSetup } from "../answer/setup/setup.js";
import { usesVerifier } from "../answer/stage.js";
import { SetupError } from "../base/errors.js";
import { inTurn, oneTo } from "../base/lists.js";
import { listed, plural } from "../base/words.js";
import { countOf, type DocumentSource, numbersOf, sampleDocumentOf } from "../documents/source.js";
import type { GraderProbes, Identity, RunRecord } from "../log/records.js";
import type { ModelInfo } from "../models/model.js";
import type { SharedReplies } from "../models/with-sharing.js";
import { type Assembly, assemble } from "../program/chain/assemble.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import { probeGrader } from "../program/chain/grade/grader-probes.js";
import { type MockRun, mockFor } from "../program/chain/grade/mock-run.js";
import { PerfectAgent } from "../program/chain/grade/perfect-agent.js";
import { quickChecks } from "../program/chain/grade/quick-checks.js";
import { PROBES, readyStages } from "../program/chain/ready-stages.js";
import { holdoutSource, refuseTaught } from "../teach/holdout.js";
import { headerOf } from "./header.js";
import { logNameOf } from "./log-name.js";
import type { Models } from "./model-sources.js";
import type { RunSettings } from "./settings.js";
import type { Watchdog } from "./watchdog.js";

/** A part of a data set is sized by at least this many rows, so that extending it keeps its identity. */
const ROWS_PROBED = 100;
const MOST_NAMED = 8;

/** What a run is made of, beside its plain settings. */
export interface RunInputs extends Models {
  chain: Chain;
  setup: NamedSetup;
  /** Makes it an audit of the verifier. */
  audit?: NonNullable<Identity["audit"]>;
  /** The caller has kept the documents apart from all that taught the set-up, so none is left out. */
  isHeldOut?: boolean;
  signal: AbortSignal;
  /** Ends the wait for a tool, when the run is stopped. */
  watchdog?: Watchdog;
  /** The flags that load this chain, for a command that a message names. None for the built-in one. */
  chainFlags?: string[];
  /** In a study: the replies of its other cells, and the chain's parameters that this cell varies. */
  shared?: SharedReplies;
  params?: string[];
}

/** A run of a chain or of an agent, with every choice made and every check passed. Nothing has been written yet. */
export interface Planned {
  /** The first record of its log. */
  header: RunRecord;
  /** What its log is called, unless the user says. */
  name: string;
  settings: RunSettings;
  source: DocumentSource;
  docs: number;
  server: Pick<ModelInfo, "host" | "serverVersion">;
  /** What a reader must know, and what does not stop the run. */
  warnings: string[];
  grader: GraderProbes;
  /** The flags that load this chain or agent, and these documents. */
  chainFlags: string[];
}

export interface Plan extends Planned, Assembly {
  stages: ReadyStage[];
  mock?: MockRun;
}

/** The flags that name a run's own documents. */
export function documentFlags({ documents, text, id }: RunSettings): string[] {
  return Object.entries({ documents, text, id }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, value],
  );
}

/** What a log records of the chain's own code, from a perfect agent's way through the first documents. */
export async function inspect(
  { chain, steps }: Assembly,
  source: DocumentSource,
  agents: readonly PerfectAgent[],
): Promise<Pick<Plan, "warnings" | "grader">> {
  const others = source.setAside.length - MOST_NAMED;
  const names = [...source.setAside.slice(0, MOST_NAMED), ...(others > 0 ? [plural(others, "other")] : [])];
  const setAside = `The set-up was shown the text of ${listed(names)}, or a near copy. What it was shown is left out of the run, with every copy. To pair this run with another, take those out of the documents.`;
  return {
    warnings: [
      ...(await quickChecks(steps, source, agents.slice(0, PROBES))),
      ...(source.setAside.length > 0 ? [setAside] : []),
    ],
    grader: await probeGrader(await PerfectAgent.of(steps, sampleDocumentOf(chain))),
  };
}

/** The part of a plan that needs no server. */
export async function draftPlan(
  { chain: own, setup, watchdog, audit, mock, isHeldOut }: Omit<RunInputs, "signal">,
  settings: RunSettings,
) {
  const timeLimit = { seconds: settings.timeout, signal: watchdog?.signal, deadline: watchdog?.deadline };
  const { chain, source } = await holdoutSource(own, settings, isHeldOut ? {} : setup, { timeLimit });
  const docs = countOf(source, settings.docs);
  const assembly = { ...(await assemble(chain, setup, source.traps, timeLimit)), usesRunDocuments: chain !== own };
  refuseTaught(assembly, source, settings.seed, docs);
  refuseIdle(assembly, settings, audit !== undefined);

  const { steps } = assembly;
  const isLarge = source.chosen ?? source.list?.[0]?.row;
  const probed =
    source.size === undefined
      ? oneTo(PROBES)
      : numbersOf(source, isLarge ? Math.min(source.size, Math.max(docs, ROWS_PROBED)) : source.size);
  const probes = await inTurn(probed, (id) => PerfectAgent.of(steps, source.get(id)));
  refuseUnlabelledAudit(audit, probes[0]);
  return { ...assembly, settings, source, docs, mock: mock && (await mockFor(mock, steps, probes)), probes };
}

export async function planChain(inputs: RunInputs, settings: RunSettings): Promise<Plan> {
  const { probes, ...draft } = await draftPlan(inputs, settings);
  const { audit, chainFlags = [], params } = inputs;
  const { warnings, grader } = await inspect(draft, draft.source, probes);
  const access = { ...inputs, weights: settings.weights, standIn: draft.mock?.model, verifiesAll: audit !== undefined };
  const ready = await readyStages(draft, access, probes);
  const header = await headerOf({ ...draft, stages: ready.stages, seed: settings.seed, audit, params });
  return {
    ...draft,
    header,
    name: logNameOf(header, draft.chain, ready.usualSampling, chainFlags.length === 0),
    stages: ready.stages,
    server: ready.stages[0]?.worker.connection.info ?? {},
    warnings: [...warnings, ...ready.warnings],
    grader,
    chainFlags: [...chainFlags, ...documentFlags(settings)],
  };
}

function refuseUnlabelledAudit(audit: RunInputs["audit"], perfect: PerfectAgent | undefined): void {
  const labelled = perfect?.turns.map(({ step }) => step.name) ?? [];
  const stray = audit?.steps.find((step) => !labelled.includes(step));
  if (stray === undefined) return;
  const fix = labelled.length > 0 ? `Add --steps ${labelled.join(",")}.` : "Give the first step a label.";
  throw new SetupError(`An audit needs a right answer to ${stray}, and no labels lead to one. ${fix}`);
}

/** Settings that would change nothing, and so measure something else than was meant. */
function refuseIdle({ setup, stages }: Assembly, { epochs }: RunSettings, isAudit: boolean): void {
  if (epochs > 1 && stages.every(({ choice }) => choice.temperature === 0)) {
    throw new SetupError(
      "At temperature 0 every sample is the same, so --epochs would measure nothing. Raise --temperature.",
    );
  }
  const flag =
    setup.verifierModel !== undefined ? "--verifier-model" : setup.verifierThink !== undefined && "--verifier-think";
  if (flag && !isAudit && !stages.some(usesVerifier))
    throw new SetupError(`${flag} needs a verifier. Add --mitigation verify.`);
}
