import { parse } from "node:path";
import { mitigationText, stepsByMitigation } from "../answer/bind-mitigations.js";
import type { Connection } from "../answer/connection.js";
import { fusablePairs, fusedSteps } from "../answer/mitigations/fuse.js";
import { MITIGATIONS } from "../answer/mitigations/index.js";
import { feedbackTurns, firstDraft } from "../answer/prompt.js";
import type { ReadyStage } from "../answer/requests.js";
import { isByCode, learns, optionsOf, usesAttempts, usesVerifier } from "../answer/stage.js";
import { singleStep } from "../answer/task.js";
import { verifierDraft } from "../answer/verifier.js";
import { canonicalJson, fingerprint, sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import { VERSION } from "../base/version.js";
import { type DocumentSource, sampleDocumentOf } from "../documents/source.js";
import { FORMAT_1_MITIGATIONS, type Identity, type RunRecord, type StepIdentity } from "../log/records.js";
import type { MeasuredReply } from "../models/model.js";
import type { Assembly } from "../program/chain/assemble.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import type { MockRun } from "../program/chain/grade/mock-run.js";
import { isAllLabelled, PerfectAgent, stepsFor } from "../program/chain/grade/perfect-agent.js";
import type { Lessons } from "../teach/lessons-file.js";
import { chosenIdentity } from "./choose.js";

/** A hash of all that the chain would say about its sample document, in any mode, and of the right answers. */
async function promptsHash({ chain, timeLimit, usesRunDocuments }: Assembly): Promise<string> {
  const everyTrap = chain.steps.flatMap(({ agent }) => agent.tools.flatMap(({ trap }) => trap ?? []));
  const perfect = await PerfectAgent.of(stepsFor(chain, everyTrap, timeLimit), sampleDocumentOf(chain));
  const steps = chain.steps.map(({ agent }) => agent);
  const makers = [
    ...steps.flatMap((step) => [singleStep(step, steps, "text"), singleStep(step, steps, "native")]),
    ...fusablePairs(steps).map((pair) => fusedSteps(pair, steps)),
  ];
  const failed: MeasuredReply = { text: "", stop: "stop", promptTokens: 0, outputTokens: 0, seconds: 0, clock: "wall" };
  const prompts = makers.map((maker) => {
    // A row that stands in for a sample would make the hash change with the file.
    const known = usesRunDocuments ? undefined : perfect.at(maker);
    const { task, answer } = known ?? { task: { brief: maker.brief, data: "" }, answer: null };
    const drafts = [firstDraft(task.brief, task.data), verifierDraft(task, answer)];
    return [
      drafts.map(({ messages, tools }) => [messages, tools?.map(({ name, description }) => [name, description])]),
      feedbackTurns(task.brief, failed, ""),
    ];
  });
  return fingerprint(prompts);
}

/** Two sets of lessons are the same if they tell the model the same, whatever their files' counts and notes. */
export function lessonsHash(lessons: Lessons | undefined): string | null {
  return lessons ? fingerprint(lessons.entries.map(({ step, fix }) => [step, fix])) : null;
}

/** The parts of a header that follow from the chain and its documents alone, which a regrade renews. */
export async function chainHeader(assembly: Assembly, source: DocumentSource) {
  const { chain, choices } = assembly;
  const steps = choices.map(({ step }) => step);
  const unlabelled = assembly.steps.flatMap(({ agent, expect }) => (expect ? [] : agent.name));
  const hasExample = (index: number): boolean => isAllLabelled(assembly.steps.slice(0, index + 1));
  const applicable = steps.map((step, index) => [
    step.name,
    MITIGATIONS.filter(
      (kind) => !kind.obstacle?.(step, steps) && (kind.learnsFrom !== "examples" || hasExample(index)),
    ).map(({ name }) => name),
  ]);
  return {
    identity: {
      chainVersion: String(chain.definition.version ?? "1"),
      prompts: await promptsHash(assembly),
      documents: source.hash,
    },
    chaingrade: VERSION,
    steps: steps.map(({ name }) => name),
    mitigations: stepsByMitigation(
      choices.map(({ kinds }) => kinds),
      steps,
    ),
    applicable: Object.fromEntries(applicable),
    unlabelled: unlabelled.length > 0 ? unlabelled : undefined,
  };
}

/** Under its own `expect`, a chain can have an outlook that is not known, which format 1 cannot say. */
export const isFormat1 = ({ definition }: Chain): boolean => !definition.expect;

export const mitigationOf = ({ choices }: Assembly): string =>
  mitigationText(
    choices.map(({ kinds }) => kinds),
    choices.map(({ step }) => step),
  );

interface Planned extends Assembly {
  stages: ReadyStage[];
  source: DocumentSource;
  seed: number;
  mock?: MockRun;
  audit?: Identity["audit"];
  params?: string[];
}

export const weightsOf = ({ name, info }: Connection): string => info.digest ?? name;

export function provenance({ name, info }: Connection): RunRecord["model"] {
  const { digest, traits, server, serverVersion, quantization, parameters, canThink } = info;
  return { name, digest, traits, server, serverVersion, quantization, parameters, canThink };
}

const ownVerifier = ({ worker, verifier }: ReadyStage): Connection | undefined =>
  verifier.connection === worker.connection ? undefined : verifier.connection;

function identityOf(stage: ReadyStage, instructions: string | undefined): StepIdentity {
  const { worker, verifier, choice } = stage;
  const own = ownVerifier(stage);
  return withoutUndefined({
    model: weightsOf(worker.connection),
    verifier: own && weightsOf(own),
    sampling: { ...worker.sampling },
    verifierSampling: sameJson(verifier.sampling, worker.sampling) ? undefined : { ...verifier.sampling },
    tools: choice.tools,
    attempts: usesAttempts(stage) ? choice.attempts : undefined,
    options: optionsOf(stage),
    instructions,
    example: learns(stage, "examples") ? choice.example : undefined,
  });
}

/** A run that answers every step alike, as flags do, is logged in format 1. Any other also lists each step, in format 2. */
export async function headerOf(plan: Planned): Promise<RunRecord> {
  const { chain, setup, source, choices, mock, lessons, audit = null } = plan;
  const asking = plan.stages.filter((stage) => !isByCode(stage));
  const stages = asking.length > 0 ? asking : plan.stages;
  const verifying = audit ? stages : stages.filter(usesVerifier);
  const first = present(stages[0], "step");
  const each = stages.flatMap((stage) =>
    stage.steps.map(({ name }, offset) => ({
      name,
      stage,
      identity: identityOf(stage, choices[stage.index + offset]?.instructions),
    })),
  );
  const valuesOf = <Value>(read: (identity: StepIdentity) => Value, among = stages): Value[] => {
    const values = each.filter(({ stage }) => among.includes(stage)).map(({ identity }) => read(identity));
    return [...new Map(values.map((value) => [canonicalJson(value), value])).values()];
  };
  const [attempts, votes] = [valuesOf((one) => one.attempts), valuesOf((one) => one.options.votes)].map((values) =>
    values.filter((value) => typeof value === "number"),
  );
  const verifiers = valuesOf(({ verifier, verifierSampling }) => ({ verifier, verifierSampling }), verifying);
  const isAlike =
    [attempts, votes, verifiers, valuesOf(({ model, sampling, tools }) => [model, sampling, tools])].every(
      (values = []) => values.length <= 1,
    ) &&
    each.every(
      ({ identity }) =>
        identity.instructions === undefined && identity.example === undefined && (identity.options.examples ?? 1) === 1,
    ) &&
    choices.every(({ kinds }) => kinds.every(({ name }) => FORMAT_1_MITIGATIONS.includes(name)));

  const workers = [...new Set(stages.map(({ worker }) => worker.connection))];
  const verifier = verifying.map(ownVerifier).find(Boolean);
  const { server, serverVersion } = first.worker.connection.info;
  const { identity: ofChain, chaingrade, ...steps } = await chainHeader(plan, source);
  // Attempts and votes count where code does their step too, as format 1 has always had it.
  const [withAttempts, withVotes] = [
    plan.stages.find(usesAttempts),
    plan.stages.find((stage) => "votes" in optionsOf(stage)),
  ];
  return {
    type: "run",
    format: isAlike && !source.chosen && isFormat1(chain) ? 1 : 2,
    chaingrade,
    identity: {
      chain: chain.definition.name,
      chainVersion: ofChain.chainVersion,
      prompts: ofChain.prompts,
      seed: plan.seed,
      traps: source.traps,
      items: source.items,
      documents: source.hash,
      model: workers.map(weightsOf).join("+"),
      verifier: verifier ? weightsOf(verifier) : null,
      server: server ?? null,
      mitigation: mitigationOf(plan),
      attempts: attempts?.[0] ?? withAttempts?.choice.attempts ?? null,
      votes: votes?.[0] ?? withVotes?.choice.votes ?? null,
      lessons: lessonsHash(lessons),
      tools: first.choice.tools,
      sampling: { ...first.worker.sampling },
      ...withoutUndefined({ verifierSampling: verifiers[0]?.verifierSampling }),
      mock: mock?.settings ?? null,
      audit,
      ...chosenIdentity(source),
      ...(!isAlike && { steps: Object.fromEntries(each.map(({ name, identity }) => [name, identity])) }),
    },
    hard: source.hard,
    ...steps,
    model:
      workers.length > 1
        ? { name: workers.map(({ name }) => name).join("+"), server, serverVersion }
        : provenance(first.worker.connection),
    verifier: verifier && provenance(verifier),
    stepModels: isAlike
      ? undefined
      : Object.fromEntries(
          each.map(({ name, stage }) => [
            name,
            {
              model: provenance(stage.worker.connection),
              verifier: ownVerifier(stage) && provenance(stage.verifier.connection),
            },
          ]),
        ),
    setup: setup.source && parse(setup.source).name,
    params: plan.params?.length ? plan.params : undefined,
    lessons: lessons?.entries
      .filter((entry) => choices.some((choice) => choice.step.name === entry.step && learns(choice, "lessons")))
      .map(({ step, pattern, failures, of }) => ({ step, pattern, failures, of })),
  };
}
