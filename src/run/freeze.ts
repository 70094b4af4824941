import type { ReadyStage } from "../answer/requests.js";
import type { Setup, StepKeys } from "../answer/setup/setup.js";
import { briefsHash, examplesKept, isByCode, learns, optionsOf, usesAttempts, usesVerifier } from "../answer/stage.js";
import { sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import type { Plan } from "./plan.js";

/** Keys that go to the top of the set-up where all steps agree on them. */
const SHARED = ["model", "temperature", "think", "maxTokens", "context", "tools"] as const;

/** The set-up that sends this run's very requests, and needs no labelled document to do so. */
export function freeze(plan: Plan): Setup {
  const { chain, setup, stages, lessons, mock } = plan;
  const steps = stages.flatMap((stage) =>
    stage.steps.map((step, offset) => ({ name: step.name, stage, keys: keysOf(plan, stage, offset) })),
  );
  const asking = steps.filter(({ stage }) => !isByCode(stage)).map(({ keys }) => keys);
  const shared = SHARED.filter((key) => asking.every((keys) => sameJson(keys[key], asking[0]?.[key])));
  const own = (keys: StepKeys): StepKeys => ({ ...keys, ...Object.fromEntries(shared.map((key) => [key, undefined])) });

  const uses = mock ? [] : stages.flatMap(({ worker, verifier }) => [worker.connection, verifier.connection]);
  const examples = stages.flatMap(examplesKept).flatMap(({ mark }) => mark ?? []);
  const sources = lessons?.sources ?? [];
  const { taughtTexts = [], taughtSeeds = [] } = setup.measured ?? {};
  return {
    ...withoutUndefined(Object.fromEntries(shared.map((key) => [key, (asking[0] ?? setup)[key]]))),
    steps: Object.fromEntries(steps.map(({ name, keys }) => [name, withoutUndefined(own(keys))])),
    measured: {
      chain: chain.definition.name,
      prompts: briefsHash(stages),
      digests: Object.fromEntries(uses.flatMap(({ name, info }) => (info.digest ? [[name, info.digest]] : []))),
      taughtTexts: [...new Set([...taughtTexts, ...examples, ...sources.flatMap(({ texts }) => texts)])],
      taughtSeeds: [...new Set([...taughtSeeds, ...sources.flatMap(({ seed }) => seed ?? [])])],
    },
  };
}

function keysOf({ choices, lessons }: Plan, stage: ReadyStage, offset: number): StepKeys {
  const { step, model, verifierModel, temperature, think, tools, attempts, instructions } = present(
    choices[stage.index + offset],
    "step",
  );
  const fixes = learns(stage, "lessons")
    ? (lessons?.entries.flatMap((entry) => (entry.step === step.name ? entry.fix : [])) ?? [])
    : [];
  const kinds = stage.kinds.filter(({ learnsFrom }) => learnsFrom !== "lessons" || fixes.length > 0);
  if (isByCode(stage)) return { mitigation: stage.kinds.find((_kind, index) => stage.mitigations[index]?.solve)?.name };

  const examples = (offset === 0 ? examplesKept(stage) : []).map(({ data, answer }) => ({ data, answer }));
  const [worker, verifier] = [stage.worker.sampling, stage.verifier.sampling];
  const apart = <Key extends keyof typeof worker>(key: Key) =>
    verifier[key] === worker[key] ? undefined : verifier[key];
  return {
    ...{ mitigation: kinds.map(({ name }) => name).join(",") || "none", model, temperature, think, tools },
    ...{ maxTokens: worker.maxTokens, context: worker.context },
    ...(usesAttempts(stage) && { attempts }),
    ...optionsOf(stage),
    ...(usesVerifier(stage) && {
      verifierModel,
      verifierThink: apart("think"),
      verifierMaxTokens: apart("maxTokens"),
      verifierContext: apart("context"),
    }),
    instructions,
    lessons: fixes.length > 0 ? fixes : undefined,
    example: examples.length > 1 ? examples : examples[0],
  };
}
