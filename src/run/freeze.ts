import type { Summary } from "../analysis/summary/summary.js";
import type { Setup, StepFigures, StepKeys } from "../answer/setup/setup.js";
import type { ReadyStage } from "../answer/stage.js";
import { examplesKept, isByCode, learns, optionsOf, usesAttempts, usesVerifier } from "../answer/stage.js";
import { sameJson } from "../base/json.js";
import { groupBy, present, sum } from "../base/lists.js";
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
    ...withoutUndefined({ fields: setup.fields, review: setup.review }),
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

  const examples = (offset === 0 ? examplesKept(stage) : []).map(({ data, turns, answer }) =>
    withoutUndefined({ data, turns, answer }),
  );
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
    pool: stage.choice.pool,
  };
}

/** The set-up with what an agent's steps came to when it was measured, for a report on the served agent to show. */
export function withFigures(setup: Setup, { steps, agent }: Summary): Setup {
  if (!agent || !setup.measured) return setup;
  // A step that the set-up does not have is served as `other`, which comes last.
  const last = Object.keys(setup.steps ?? {}).at(-1) ?? "";
  const served = groupBy(steps, ({ name }) => (Object.hasOwn(setup.steps ?? {}, name) ? name : last));
  const figures = [...served].map(([name, own]): [string, StepFigures] => [
    name,
    {
      calls: sum(own, ({ byCall }) => sum(Object.values(byCall), (calls) => calls)),
      repaired: sum(own, ({ repaired }) => repaired),
      errors: sum(own, ({ byCall }) => byCall.format_error + byCall.tool_error),
      seconds: Number(sum(own, ({ cost }) => cost.seconds).toFixed(3)),
    },
  ]);
  return { ...setup, measured: { ...setup.measured, figures: Object.fromEntries(figures) } };
}
