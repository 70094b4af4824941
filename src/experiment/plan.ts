import { type Binding, bindMitigations, isBound, names, taskMakers } from "../agent/bind-mitigations.js";
import type { Supplies } from "../agent/mitigation.js";
import { SetupError } from "../base/errors.js";
import { oneTo, present } from "../base/lists.js";
import type { Chain } from "../chain/define-chain.js";
import type { Step } from "../chain/define-step.js";
import type { Identity, RunRecord } from "../log/records.js";
import type { Model, Sampling } from "../models/model.js";
import { type Connection, connect } from "./connection.js";
import { countOf, type DocumentSource, documentSource, specimenOf } from "./document-source.js";
import { headerOf } from "./identity.js";
import { type Lessons, lessonsForRun } from "./lessons-file.js";
import { type MockSetup, mockFor } from "./mock-setup.js";
import { PerfectAgent, stepsFor } from "./perfect-agent.js";
import type { MockSettings, RunSettings } from "./settings.js";
import { samplingFor } from "./sizing.js";
import type { Unit } from "./unit.js";

/** Stands where a model would, and asks for the oracle. */
export interface Mock {
  readonly mock: MockSettings;
}

/** What a run is made of, beside its plain settings. */
export interface Cast {
  chain: Chain;
  model: Model | Mock;
  verifier?: Model;
  /** The cache's folder. Without one, no call is shared. */
  cache?: string;
  /** Makes it an audit of the verifier. */
  audit?: NonNullable<Identity["audit"]>;
  signal: AbortSignal;
}

/** A run with every choice made and every check passed. Nothing has been written or generated yet. */
export interface Plan {
  /** The first record of its log. */
  header: RunRecord;
  chain: Chain;
  settings: RunSettings;
  source: DocumentSource;
  docs: number;
  steps: Step[];
  bindings: Binding[];
  units: Unit[];
  lessons?: Lessons;
  sampling: Sampling;
  /** The sampling options that the run would have without `--max-tokens` and `--context`. */
  usualSampling: Sampling;
  worker: Connection;
  verifier?: Connection;
  mock?: MockSetup;
}

/** Sizes come from these first documents and not from `--docs`, so that extending a run keeps its identity. */
const PROBES = 8;

/** The part of a plan that needs no server. */
export async function draftPlan(cast: Omit<Cast, "signal">, settings: RunSettings) {
  const { chain } = cast;
  if (chain.steps.length === 0) {
    throw new SetupError(`Chain ${chain.definition.name} has no steps. Add them with .step({ … }).`);
  }
  const mitigation = withLessons(settings);
  const source = documentSource(chain, settings, names(mitigation, "example"));
  const docs = countOf(source, settings.docs);
  const steps = stepsFor(chain, source.traps);
  const agentSteps = steps.map(({ agent }) => agent);
  const bindings = bindMitigations(mitigation, agentSteps);
  checkCombination(settings, bindings, cast.verifier !== undefined && !cast.audit);
  const lessons =
    settings.lessons === undefined ? undefined : lessonsForRun(settings.lessons, chain, source, settings.seed, docs);

  const makers = taskMakers(bindings, agentSteps, settings.tools);
  const specimen = await PerfectAgent.of(steps, specimenOf(chain));
  const supplies: Supplies = {
    votes: settings.votes,
    exampleFor(taskSteps) {
      const { answers, answer } = specimen.at(taskSteps);
      const maker = present(
        makers.find((candidate) => candidate.steps[0] === taskSteps[0]),
        "task",
      );
      return { data: maker.taskFor(specimen.document.text, answers).data, answer };
    },
    lessonsFor: (name) => lessons?.entries.filter(({ step }) => step === name).map(({ fix }) => fix) ?? [],
  };
  const units = makers.map((maker) => ({
    ...maker,
    index: agentSteps.indexOf(maker.steps[0]),
    mitigations: bindings
      .filter((b) => b.steps.some((step) => maker.steps.includes(step)))
      .map(({ kind }) => kind.create(supplies)),
  }));

  const probes: PerfectAgent[] = [];
  for (const id of oneTo(source.size ?? PROBES)) probes.push(await PerfectAgent.of(steps, source.get(id)));
  const mock = "mock" in cast.model ? mockFor(cast.model.mock, agentSteps, probes) : undefined;
  return { chain, settings, source, docs, steps, bindings, units, lessons, mock, probes };
}

export async function planRun(cast: Cast, settings: RunSettings): Promise<Plan> {
  const { probes, ...draft } = await draftPlan(cast, settings);
  const { mock, units } = draft;
  const think = settings.think !== false;
  const nativeTools = units.some(({ brief, mitigations }) => brief.tools && !mitigations.some(({ solve }) => solve));
  const model = "mock" in cast.model ? present(mock, "mock").model : cast.model;
  const worker = await connect(model, { nativeTools, think }, cast.cache, cast.signal);
  const verifier =
    cast.verifier && (await connect(cast.verifier, { nativeTools: false, think }, cast.cache, cast.signal));
  const maxContext = Math.min(worker.info.maxContext ?? Infinity, verifier?.info.maxContext ?? Infinity);
  const { sampling, usual } = samplingFor(settings, units, probes, maxContext);
  const plan = { ...draft, sampling, usualSampling: usual, worker, verifier };
  return { ...plan, header: await headerOf(plan, cast.audit ?? null) };
}

function withLessons({ mitigation, lessons }: RunSettings): string {
  const listed = names(mitigation, "lessons");
  if (listed && lessons === undefined) {
    throw new SetupError("The lessons mitigation needs --lessons FILE. Make one with: chaingrade learn LOG");
  }
  if (listed || lessons === undefined) return mitigation;
  return mitigation.trim() === "none" ? "lessons" : `${mitigation},lessons`;
}

function checkCombination(
  { temperature, epochs, attempts }: RunSettings,
  bindings: Binding[],
  hasVerifier: boolean,
): void {
  if (temperature === 0 && (epochs > 1 || isBound(bindings, "vote"))) {
    const what = epochs > 1 ? "--epochs" : "vote";
    throw new SetupError(
      `At temperature 0 every sample is the same, so ${what} would measure nothing. Raise --temperature.`,
    );
  }
  const idle = attempts === 1 && ["retry", "verify"].find((name) => isBound(bindings, name));
  if (idle) throw new SetupError(`With --attempts 1, ${idle} can never act. Allow at least 2.`);
  if (hasVerifier && !isBound(bindings, "verify")) {
    throw new SetupError("--verifier-model needs a verifier. Add --mitigation verify.");
  }
}
