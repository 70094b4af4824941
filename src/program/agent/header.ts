import { parse } from "node:path";
import { z } from "zod";
import { mitigationText, obstacleTo, stepsByMitigation } from "../../answer/bind-mitigations.js";
import { MITIGATIONS } from "../../answer/mitigations/index.js";
import type { NamedSetup } from "../../answer/setup/setup.js";
import { optionsOf, usesAttempts } from "../../answer/stage.js";
import { sha256 } from "../../base/json.js";
import { withoutUndefined } from "../../base/settings.js";
import { VERSION } from "../../base/version.js";
import type { RunRecord, StepIdentity } from "../../log/records.js";
import { chosenIdentity } from "../../run/choose.js";
import { provenance, weightsOf } from "../../run/header.js";
import { OWN_MODELS } from "../../run/weights.js";
import { jsonSchemaOf } from "../../step/json-schema.js";
import { nominalSampling } from "../../teach/sizing.js";
import type { Agent } from "./define-agent.js";
import type { AgentDraft } from "./draft.js";
import type { AgentModels } from "./stages.js";

/** Gives each version of an agent's definition a log of its own. What the agent does shows only when it runs. */
function codeHash({ definition: { run, command, expect, compare, steps }, file }: Agent): string {
  const source = JSON.stringify([file?.hash, run, command, expect, compare, steps], (_key, part) => {
    if (part instanceof z.ZodType) return jsonSchemaOf(part);
    return typeof part === "function" || part instanceof RegExp ? String(part) : part;
  });
  return sha256(source).slice(0, 16);
}

/** The parts of a header that follow from the agent and its documents alone, which a regrade renews. */
export function definitionHeader({ agent, steps: own, stages, source }: AgentDraft) {
  const steps = own.map((step) => step.agent);
  const applicable = steps.map((step) => [
    step.name,
    MITIGATIONS.filter((kind) => !obstacleTo(kind, step, steps)).map(({ name }) => name),
  ]);
  return {
    identity: {
      chainVersion: String(agent.definition.version ?? "1"),
      prompts: codeHash(agent),
      documents: source.hash,
    },
    chaingrade: VERSION,
    steps: steps.map(({ name }) => name),
    mitigations: stepsByMitigation(
      stages.map(({ kinds }) => kinds),
      steps,
    ),
    applicable: Object.fromEntries(applicable),
    unlabelled: own.flatMap((step) => (step.expect ? [] : step.agent.name)),
  };
}

export const agentMitigation = ({ stages }: AgentDraft): string =>
  mitigationText(
    stages.map(({ kinds }) => kinds),
    stages.map(({ step }) => step.agent),
  );

export function agentHeader(
  draft: AgentDraft,
  { named }: AgentModels,
  { setup, params }: { setup: NamedSetup; params?: string[] },
): RunRecord {
  const { agent, stages, source, settings, limits, mock } = draft;
  const each = stages.map((stage, index) => {
    const { worker, verifier } = named[index] ?? {};
    const { verifierThink: think, attempts } = stage.choice;
    const identity: StepIdentity = withoutUndefined({
      model: worker ? weightsOf(worker) : OWN_MODELS,
      verifier: verifier && weightsOf(verifier),
      sampling: { ...nominalSampling(stage.options) },
      verifierSampling: think === undefined ? undefined : { ...nominalSampling({ think }) },
      tools: "native" as const,
      attempts: usesAttempts(stage) ? attempts : undefined,
      options: optionsOf(stage),
    });
    const models = {
      model: worker ? provenance(worker) : { name: OWN_MODELS },
      verifier: verifier && provenance(verifier),
    };
    return { name: stage.step.agent.name, identity, models, options: stage.options };
  });
  const byStep = <Value>(value: (step: (typeof each)[number]) => Value): Record<string, Value> =>
    Object.fromEntries(each.map((step) => [step.name, value(step)]));
  const joined = (values: string[]): string => [...new Set(values)].join("+");
  const first = <Value>(value: (step: (typeof each)[number]) => Value): NonNullable<Value> | null =>
    each.flatMap((step) => [value(step)]).find((found) => found !== undefined) ?? null;
  const name = joined(each.map(({ models }) => models.model.name));
  const { identity: ofDefinition, ...steps } = definitionHeader(draft);
  return {
    type: "run",
    format: 2,
    identity: {
      chain: agent.definition.name,
      ...ofDefinition,
      ...{ seed: settings.seed, traps: source.traps, items: source.items },
      model: joined(each.map(({ identity }) => identity.model)),
      verifier: first(({ identity }) => identity.verifier),
      server: first(({ models }) => models.model.server),
      mitigation: agentMitigation(draft),
      attempts: first(({ identity }) => identity.attempts),
      votes: Number(first(({ identity }) => identity.options.votes)) || null,
      ...{ lessons: null, tools: "native", mock: mock?.settings ?? null, audit: null },
      sampling: { ...nominalSampling(stages[0]?.options ?? {}) },
      ...chosenIdentity(source),
      agent: { limits, options: byStep(({ options }) => options) },
      steps: byStep(({ identity }) => identity),
    },
    hard: source.hard,
    ...steps,
    model: first(({ models }) => (models.model.name === name ? models.model : undefined)) ?? { name },
    verifier: first(({ models }) => models.verifier) ?? undefined,
    stepModels: setup.source === undefined ? undefined : byStep(({ models }) => models),
    setup: setup.source && parse(setup.source).name,
    params: params?.length ? params : undefined,
  };
}
