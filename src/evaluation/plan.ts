import { type Binding, bindMitigations, isBound, names, taskMakers } from "../answering/bind-mitigations.js";
import type { MitigationInputs } from "../answering/mitigation.js";
import { SetupError } from "../base/errors.js";
import { oneTo, present } from "../base/lists.js";
import { listed } from "../base/words.js";
import type { Step } from "../chain/build-step.js";
import type { Chain } from "../chain/define-chain.js";
import type { Patience } from "../chain/patience.js";
import { countOf, type DocumentSource, documentSource, sampleDocumentOf } from "../documents/source.js";
import { type Connection, canThink, connect } from "../execution/connection.js";
import type { Stage } from "../execution/stage.js";
import type { Watchdog } from "../execution/watchdog.js";
import { probeGrader } from "../grading/grader-probes.js";
import { PerfectAgent, stepsFor } from "../grading/perfect-agent.js";
import type { GraderProbes, Identity, RunRecord } from "../log/records.js";
import type { Model, Sampling } from "../models/model.js";
import { examplesFrom } from "./examples.js";
import { headerOf } from "./identity.js";
import { type Lessons, lessonsForRun } from "./lessons-file.js";
import { type MockRun, mockFor } from "./mock-run.js";
import { quickChecks } from "./quick-checks.js";
import type { MockSettings, RunSettings } from "./settings.js";
import { samplingFor } from "./sizing.js";

/** Stands where a model would, and asks for the oracle. */
export interface Mock {
  readonly mock: MockSettings;
}

/** What a run is made of, beside its plain settings. */
export interface RunInputs {
  chain: Chain;
  model: Model | Mock;
  verifier?: Model;
  /** The cache's folder. Without one, no call is shared. */
  cache?: string;
  /** Makes it an audit of the verifier. */
  audit?: NonNullable<Identity["audit"]>;
  signal: AbortSignal;
  /** Ends the wait for a tool, when the run is stopped. */
  watchdog?: Watchdog;
  /** The flags that load this chain, for a command that a message names. */
  chainFlags?: string[];
}

/** The chain as one run takes it. */
interface Assembly {
  chain: Chain;
  settings: RunSettings;
  source: DocumentSource;
  patience: Patience;
  steps: Step[];
  bindings: Binding[];
  stages: Stage[];
}

/** A run with every choice made and every check passed. Nothing has been written or generated yet. */
export interface Plan extends Assembly {
  /** The first record of its log. */
  header: RunRecord;
  docs: number;
  lessons?: Lessons;
  sampling: Sampling;
  /** The sampling options that the run would have without `--max-tokens` and `--context`. */
  usualSampling: Sampling;
  verifierSampling: Sampling;
  worker: Connection;
  verifier?: Connection;
  mock?: MockRun;
  /** What a reader must know, and what does not stop the run. */
  warnings: string[];
  grader: GraderProbes;
  /** The flags that load this chain and these documents. */
  chainFlags: string[];
}

/** Sizes come from these first documents and not from `--docs`, so that extending a run keeps its identity. */
const PROBES = 8;

export async function assemble(
  chain: Chain,
  settings: RunSettings,
  source: DocumentSource,
  lessons: Lessons | undefined,
  patience: Patience = {},
): Promise<Assembly> {
  const steps = stepsFor(chain, source.traps, patience);
  const agentSteps = steps.map(({ agent }) => agent);
  const bindings = bindMitigations(settings.mitigation, agentSteps);
  const makers = taskMakers(bindings, agentSteps, settings.tools);
  const exampleFor = isBound(bindings, "example") ? await examplesFrom(chain, steps, makers) : undefined;
  const supplies: MitigationInputs = {
    votes: settings.votes,
    exampleFor: (task) => present(exampleFor, "example")(task),
    lessonsFor: (name) => lessons?.entries.filter(({ step }) => step === name).map(({ fix }) => fix) ?? [],
  };
  const stages = makers.map((maker) => ({
    ...maker,
    index: agentSteps.indexOf(maker.steps[0]),
    mitigations: bindings
      .filter((b) => b.steps.some((step) => maker.steps.includes(step)))
      .map(({ kind }) => kind.create(supplies)),
  }));
  return { chain, settings, source, patience, steps, bindings, stages };
}

/** What a log records of the chain's own code, from a look at the first of these documents. */
export async function inspect(
  { chain, source, steps }: Assembly,
  ids: readonly number[],
): Promise<Pick<Plan, "warnings" | "grader">> {
  const agents: PerfectAgent[] = [];
  for (const id of ids.slice(0, PROBES)) agents.push(await PerfectAgent.of(steps, source.get(id)));
  const setAside = `The example shows the text of ${listed(source.setAside)}, which is left out of the run. To pair this run with one that has no example, take it out of the folder.`;
  return {
    warnings: [...(await quickChecks(steps, source, agents)), ...(source.setAside.length > 0 ? [setAside] : [])],
    grader: probeGrader(await PerfectAgent.of(steps, sampleDocumentOf(chain))),
  };
}

/** The part of a plan that needs no server. */
export async function draftPlan(inputs: Omit<RunInputs, "signal">, asked: RunSettings) {
  const { chain, watchdog } = inputs;
  if (chain.steps.length === 0) {
    throw new SetupError(`Chain ${chain.definition.name} has no steps. Add them with .step({ … }).`);
  }
  const settings = { ...asked, mitigation: withLessons(asked) };
  const source = documentSource(chain, settings, names(settings.mitigation, "example"));
  const docs = countOf(source, settings.docs);
  const lessons =
    settings.lessons === undefined ? undefined : lessonsForRun(settings.lessons, chain, source, settings.seed, docs);
  const patience = { seconds: settings.timeout, signal: watchdog?.signal, deadline: watchdog?.deadline };
  const assembly = await assemble(chain, settings, source, lessons, patience);
  const { steps, bindings } = assembly;
  checkCombination(settings, bindings, inputs);

  const probes: PerfectAgent[] = [];
  for (const id of oneTo(source.size ?? PROBES)) probes.push(await PerfectAgent.of(steps, source.get(id)));
  const agentSteps = steps.map(({ agent }) => agent);
  const mock = "mock" in inputs.model ? mockFor(inputs.model.mock, agentSteps, probes) : undefined;
  return { ...assembly, docs, lessons, mock, probes };
}

export async function planRun(inputs: RunInputs, settings: RunSettings): Promise<Plan> {
  const { probes, ...draft } = await draftPlan(inputs, settings);
  const { warnings, grader } = await inspect(draft, oneTo(Math.min(PROBES, probes.length)));
  const { cache, signal } = inputs;
  const { mock, stages } = draft;
  const { think } = settings;
  const cannotFollow =
    think && settings.verifierThink === undefined && inputs.verifier && !(await canThink(inputs.verifier, signal));
  if (cannotFollow)
    warnings.push(`The verifier ${inputs.verifier?.name} cannot think, so --think holds for the worker alone.`);
  const verifierThink = cannotFollow ? false : (settings.verifierThink ?? think);

  const nativeTools = stages.some(({ brief, mitigations }) => brief.tools && !mitigations.some(({ solve }) => solve));
  const model = "mock" in inputs.model ? present(mock, "mock").model : inputs.model;
  const worker = await connect(
    model,
    { nativeTools, think: Boolean(think || (!inputs.verifier && verifierThink)) },
    cache,
    signal,
  );
  const verifier =
    inputs.verifier &&
    (await connect(inputs.verifier, { nativeTools: false, think: verifierThink !== false }, cache, signal));
  const maxContext = Math.min(worker.info.maxContext ?? Infinity, verifier?.info.maxContext ?? Infinity);
  const { sampling, usual } = samplingFor(settings, stages, probes, maxContext);
  const verifierSampling =
    verifierThink === think
      ? sampling
      : samplingFor({ ...settings, think: verifierThink }, stages, probes, maxContext).sampling;
  // One model in both roles gets one context, or the server would load it again at each change of role.
  if (!verifier) sampling.context = verifierSampling.context = Math.max(sampling.context, verifierSampling.context);

  const chainFlags = [...(inputs.chainFlags ?? []), ...(settings.documents ? ["--documents", settings.documents] : [])];
  const plan = {
    ...draft,
    sampling,
    usualSampling: usual,
    verifierSampling,
    worker,
    verifier,
    warnings,
    grader,
    chainFlags,
  };
  return { ...plan, header: await headerOf(plan, inputs.audit ?? null) };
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
  { temperature, epochs, attempts, verifierThink }: RunSettings,
  bindings: Binding[],
  { verifier, audit }: Pick<RunInputs, "verifier" | "audit">,
): void {
  if (temperature === 0 && (epochs > 1 || isBound(bindings, "vote"))) {
    const what = epochs > 1 ? "--epochs" : "vote";
    throw new SetupError(
      `At temperature 0 every sample is the same, so ${what} would measure nothing. Raise --temperature.`,
    );
  }
  const idle = attempts === 1 && ["retry", "verify"].find((name) => isBound(bindings, name));
  if (idle) throw new SetupError(`With --attempts 1, ${idle} can never act. Allow at least 2.`);
  const flag = verifier ? "--verifier-model" : verifierThink !== undefined && "--verifier-think";
  if (flag && !audit && !isBound(bindings, "verify")) {
    throw new SetupError(`${flag} needs a verifier. Add --mitigation verify.`);
  }
}
