import type { Setup, StepKeys } from "../answer/setup/setup.js";
import type { ReadyStage } from "../answer/stage.js";
import { examplesKept, isByCode, learns, optionsOf, usesAttempts, usesVerifier } from "../answer/stage.js";
import { sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import { connectionsOf, type Program } from "./program.js";

/** Keys that go to the top of the set-up where all steps agree on them. */
const SHARED = ["model", "temperature", "think", "maxTokens", "context", "tools"] as const;

/** A set-up that makes the program send exactly the same requests, without needing any labelled document. */
export function freeze(program: Program): Setup {
  const { setup, stages, found = [], lessons } = program;
  const steps = stages
    .toSpliced(-1, 0, ...found)
    .flatMap((stage) =>
      stage.steps.map((step, offset) => ({ name: step.name, stage, keys: frozenKeys(program, stage, offset) })),
    );
  const asking = steps.filter(({ stage }) => !isByCode(stage)).map(({ keys }) => keys);
  const shared = SHARED.filter((key) => asking.every((keys) => sameJson(keys[key], asking[0]?.[key])));
  const own = (keys: StepKeys): StepKeys => ({ ...keys, ...Object.fromEntries(shared.map((key) => [key, undefined])) });

  const examples = stages.flatMap(examplesKept).flatMap(({ mark }) => mark ?? []);
  const sources = lessons?.sources ?? [];
  const { taughtTexts = [], taughtSeeds = [] } = setup.measured ?? {};
  return {
    ...withoutUndefined(Object.fromEntries(shared.map((key) => [key, (asking[0] ?? setup)[key]]))),
    steps: Object.fromEntries(steps.map(({ name, keys }) => [name, withoutUndefined(own(keys))])),
    measured: {
      chain: program.name,
      prompts: program.promptsHash,
      digests: Object.fromEntries(
        connectionsOf(program).flatMap(({ name, info }) => (info.digest ? [[name, info.digest]] : [])),
      ),
      taughtTexts: [...new Set([...taughtTexts, ...examples, ...sources.flatMap(({ texts }) => texts)])],
      taughtSeeds: [...new Set([...taughtSeeds, ...sources.flatMap(({ seed }) => seed ?? [])])],
    },
  };
}

function frozenKeys({ choices, lessons }: Program, stage: ReadyStage, offset: number): StepKeys {
  const { step, model, verifierModel, attempts, instructions } = present(choices[stage.index + offset], "step");
  const fixes = learns(stage, "lessons")
    ? (lessons?.entries.flatMap((entry) => (entry.step === step.name ? entry.fix : [])) ?? [])
    : [];
  const kinds = stage.kinds.filter(({ learnsFrom }) => learnsFrom !== "lessons" || fixes.length > 0);
  if (isByCode(stage)) return { mitigation: stage.kinds.find((_kind, index) => stage.mitigations[index]?.solve)?.name };

  const examples = (offset === 0 ? examplesKept(stage) : []).map(({ data, answer }) => ({ data, answer }));
  return {
    when: stage.choice.when,
    mitigation: kinds.map(({ name }) => name).join(",") || "none",
    model,
    ...stage.pinned,
    ...(usesAttempts(stage) && { attempts }),
    ...optionsOf(stage),
    ...(usesVerifier(stage) && { verifierModel }),
    instructions,
    lessons: fixes.length > 0 ? fixes : undefined,
    example: examples.length > 1 ? examples : examples[0],
  };
}
