import { parse } from "node:path";
import { mitigationText, stepsByMitigation } from "../answer/bind-mitigations.js";
import type { Connection } from "../answer/connection.js";
import type { MitigationKind } from "../answer/mitigation.js";
import { MITIGATIONS } from "../answer/mitigations/index.js";
import type { StepChoice } from "../answer/setup/setup.js";
import { isByCode, learns, optionsOf, type ReadyStage, usesAttempts, usesVerifier } from "../answer/stage.js";
import { fingerprint, sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import { VERSION } from "../base/version.js";
import type { Documented } from "../documents/definition.js";
import type { DocumentSource } from "../documents/source.js";
import { FORMAT, type Identity, type RunRecord, type StepIdentity } from "../log/records.js";
import type { Oracle } from "../mock/oracle.js";
import type { Step } from "../step/step.js";
import type { Lessons } from "../teach/lessons-file.js";
import { chosenIdentity } from "./choose.js";
import type { RunInputs } from "./plan.js";
import type { Program } from "./program.js";

/** Two sets of lessons are the same if they tell the model the same, whatever their files' counts and notes. */
export function lessonsHash(lessons: Lessons | undefined): string | null {
  return lessons ? fingerprint(lessons.entries.map(({ step, fix }) => [step, fix])) : null;
}

/** The mitigations that an identity can describe without listing the steps, as long as every step has the same settings. */
const SUMMARIZED = "example lessons constrain json vote retry guard verify code fuse".split(" ");

export interface HeaderFacts extends Pick<RunInputs, "audit" | "params"> {
  definition: Documented["definition"];
  program: Program;
  source: DocumentSource;
  seed: number;
  mock: Oracle | undefined;
  /** A hash that changes with the program's prompts. */
  prompts: string;
  unlabelled: string[];
  /** The steps for which labels lead to a worked example. */
  withExamples: string[];
  /** Further parts of the identity. A run that has any also lists each step's settings. */
  ownIdentity?: Partial<Identity>;
}

export function headerOf(facts: HeaderFacts): RunRecord {
  const { definition, program, source, unlabelled, ownIdentity, audit = null } = facts;
  const { setup, choices, lessons } = program;
  const steps = choices.map(({ step }) => step);
  const asking = program.stages.filter((stage) => !isByCode(stage));
  const stages = asking.length > 0 ? asking : program.stages;
  const verifying = audit ? stages : stages.filter(usesVerifier);
  const byStep = <Value>(valueAtStep: (stage: ReadyStage, choice: StepChoice) => Value): Record<string, Value> =>
    Object.fromEntries(
      stages.flatMap((stage) =>
        stage.steps.map(({ name }, offset) => [
          name,
          valueAtStep(stage, present(choices[stage.index + offset], "step")),
        ]),
      ),
    );
  const identities = byStep(identityOf);
  const listsSteps = ownIdentity !== undefined || !canSummarize(program, Object.values(identities), verifying);

  const pools = stages.flatMap(({ choice: { pool } }) => (pool ? [pool] : []));
  const first = present(stages[0], "step");
  const workers = [...new Map(stages.map(({ worker: { connection } }) => [connection.name, connection])).values()];
  const verifier = verifying.map(ownVerifier).find(Boolean);
  const { server, serverVersion } = workers.find(({ info }) => info.server)?.info ?? {};
  // The attempts and votes of a step that is done by code are recorded only if no other step has any.
  const everyStage = [...stages, ...program.stages];
  const canApply = (kind: MitigationKind, step: Step): boolean =>
    !kind.obstacle?.(step, steps) && (kind.learnsFrom !== "examples" || facts.withExamples.includes(step.name));
  return {
    type: "run",
    format: FORMAT,
    chaingrade: VERSION,
    // The order of these keys goes into the hash in a log's name.
    identity: withoutUndefined({
      chain: definition.name,
      chainVersion: String(definition.version ?? "1"),
      prompts: facts.prompts,
      seed: facts.seed,
      traps: source.traps,
      items: source.items,
      documents: source.hash,
      model: workers.map(weightsOf).join("+"),
      verifier: verifier ? weightsOf(verifier) : null,
      server: server ?? null,
      mitigation: mitigationText(choices),
      attempts: everyStage.find(usesAttempts)?.choice.attempts ?? null,
      votes: everyStage.find((stage) => "votes" in optionsOf(stage))?.choice.votes ?? null,
      lessons: lessonsHash(lessons),
      tools: first.choice.tools,
      sampling: { ...first.worker.sampling },
      verifierSampling: verifying[0] && ownSampling(verifying[0]),
      mock: facts.mock?.settings ?? null,
      audit,
      ...chosenIdentity(source),
      ...ownIdentity,
      steps: listsSteps ? identities : undefined,
    }),
    hard: source.hard,
    steps: steps.map(({ name }) => name),
    mitigations: stepsByMitigation(choices),
    applicable: Object.fromEntries(
      steps.map((step) => [step.name, MITIGATIONS.filter((kind) => canApply(kind, step)).map(({ name }) => name)]),
    ),
    unlabelled: unlabelled.length > 0 ? unlabelled : undefined,
    model:
      workers.length > 1
        ? { name: workers.map(({ name }) => name).join("+"), server, serverVersion }
        : provenance(first.worker.connection),
    verifier: verifier && provenance(verifier),
    stepModels: listsSteps && (!ownIdentity || setup.source !== undefined) ? byStep(modelsAt) : undefined,
    setup: setup.source && parse(setup.source).name,
    pools: pools.length > 0 ? Object.fromEntries(pools.map((pool) => [fingerprint(pool), [...pool]])) : undefined,
    params: facts.params?.length ? facts.params : undefined,
    lessons: lessons?.entries
      .filter((entry) => choices.some((choice) => choice.step.name === entry.step && learns(choice, "lessons")))
      .map(({ step, pattern, failures, of }) => ({ step, pattern, failures, of })),
  };
}

/** Whether the fields at the top of an identity can say how every step is answered. */
function canSummarize({ choices }: Program, steps: readonly StepIdentity[], verifying: readonly ReadyStage[]): boolean {
  const settings = [
    steps.map(({ model, sampling, tools }) => [model, sampling, tools]),
    steps.flatMap(({ attempts }) => attempts ?? []),
    steps.flatMap(({ options }) => options.votes ?? []),
    verifying.map((stage) => [modelsAt(stage).verifier, ownSampling(stage)]),
  ];
  return (
    settings.every((values) => values.every((value) => sameJson(value, values[0]))) &&
    steps.every(
      ({ instructions, example, pool, options }) =>
        (instructions ?? example ?? pool) === undefined && (options.examples ?? 1) === 1,
    ) &&
    choices.every(({ kinds }) => kinds.every(({ name }) => SUMMARIZED.includes(name)))
  );
}

function identityOf(stage: ReadyStage, { instructions }: StepChoice): StepIdentity {
  const { worker, choice } = stage;
  const verifier = ownVerifier(stage);
  return withoutUndefined({
    model: weightsOf(worker.connection),
    verifier: verifier && weightsOf(verifier),
    sampling: { ...worker.sampling },
    verifierSampling: ownSampling(stage),
    tools: choice.tools,
    attempts: usesAttempts(stage) ? choice.attempts : undefined,
    options: optionsOf(stage),
    when: choice.when,
    instructions,
    example: learns(stage, "examples") ? choice.example : undefined,
    pool: choice.pool && fingerprint(choice.pool),
  });
}

function modelsAt(stage: ReadyStage): Pick<RunRecord, "model" | "verifier"> {
  const verifier = ownVerifier(stage);
  return { model: provenance(stage.worker.connection), verifier: verifier && provenance(verifier) };
}

const ownVerifier = ({ worker, verifier }: ReadyStage): Connection | undefined =>
  verifier.connection === worker.connection ? undefined : verifier.connection;

const ownSampling = ({ worker, verifier }: ReadyStage): Identity["verifierSampling"] =>
  verifier.sampling === worker.sampling ? undefined : { ...verifier.sampling };

const weightsOf = ({ name, info }: Connection): string => info.digest ?? name;

function provenance({ name, info }: Connection): RunRecord["model"] {
  const { digest, traits, server, serverVersion, quantization, parameters, canThink } = info;
  return { name, digest, traits, server, serverVersion, quantization, parameters, canThink };
}
