import { isBound, mitigationText, stepNamed } from "../answering/bind-mitigations.js";
import { fusablePairs, fusedSteps } from "../answering/mitigations/fuse.js";
import { MITIGATIONS } from "../answering/mitigations/index.js";
import { feedbackTurns, firstDraft } from "../answering/prompt.js";
import { singleStep } from "../answering/task.js";
import { verifierDraft } from "../answering/verifier.js";
import { canonicalJson, fingerprint, isRecord, sameJson } from "../base/json.js";
import { kebab } from "../base/settings.js";
import { VERSION } from "../base/version.js";
import { clip } from "../base/words.js";
import { DEFAULT_SEED } from "../documents/settings.js";
import { sampleDocumentOf } from "../documents/source.js";
import type { Connection } from "../execution/connection.js";
import { PerfectAgent, stepsFor } from "../grading/perfect-agent.js";
import { FORMAT, type Identity, type RunRecord } from "../log/records.js";
import type { MeasuredReply } from "../models/model.js";
import type { Lessons } from "./lessons-file.js";
import type { Plan } from "./plan.js";
import { DEFAULTS } from "./settings.js";

/** A hash of all that the chain would say about its sample document, in any mode, and of the right answers. */
async function promptsHash({ chain, patience }: Pick<Plan, "chain" | "patience">): Promise<string> {
  const everyTrap = chain.steps.flatMap(({ agent }) => agent.tools.flatMap(({ trap }) => trap ?? []));
  const perfect = await PerfectAgent.of(stepsFor(chain, everyTrap, patience), sampleDocumentOf(chain));
  const steps = chain.steps.map(({ agent }) => agent);
  const makers = [
    ...steps.flatMap((step) => [singleStep(step, steps, "text"), singleStep(step, steps, "native")]),
    ...fusablePairs(steps).map((pair) => fusedSteps(pair, steps)),
  ];
  const failed: MeasuredReply = { text: "", stop: "stop", promptTokens: 0, outputTokens: 0, seconds: 0, clock: "wall" };
  const prompts = makers.map((maker) => {
    const { answers, answer } = perfect.at(maker.steps);
    const task = maker.taskFor(perfect.document.text, answers);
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

export async function headerOf(plan: Omit<Plan, "header">, audit: Identity["audit"]): Promise<RunRecord> {
  const { chain, settings, source, bindings, worker, verifier, mock, lessons } = plan;
  const steps = plan.steps.map(({ agent }) => agent);
  const provenance = ({ name, info }: Connection): RunRecord["model"] => {
    const { digest, server, serverVersion, quantization, parameters, canThink } = info;
    return { name, digest, server, serverVersion, quantization, parameters, canThink };
  };
  return {
    type: "run",
    format: FORMAT,
    chaingrade: VERSION,
    identity: {
      chain: chain.definition.name,
      chainVersion: String(chain.definition.version ?? "1"),
      prompts: await promptsHash(plan),
      seed: settings.seed,
      traps: source.traps,
      items: settings.items ?? null,
      documents: source.hash,
      model: worker.info.digest ?? worker.name,
      verifier: verifier ? (verifier.info.digest ?? verifier.name) : null,
      server: worker.info.server ?? null,
      mitigation: mitigationText(bindings),
      attempts: bindings.some(({ kind }) => kind.usesAttempts) ? settings.attempts : null,
      votes: isBound(bindings, "vote") ? settings.votes : null,
      lessons: lessonsHash(lessons),
      tools: settings.tools,
      sampling: { ...plan.sampling },
      ...(!sameJson(plan.verifierSampling, plan.sampling) && { verifierSampling: { ...plan.verifierSampling } }),
      mock: mock?.settings ?? null,
      audit,
    },
    hard: source.hard,
    steps: steps.map(({ name }) => name),
    mitigations: Object.fromEntries(bindings.map((bound) => [bound.kind.name, bound.steps.map(({ name }) => name)])),
    applicable: Object.fromEntries(
      steps.map((step) => [
        step.name,
        MITIGATIONS.filter((kind) => !kind.obstacle?.(step, steps)).map(({ name }) => name),
      ]),
    ),
    model: provenance(worker),
    verifier: verifier && provenance(verifier),
    lessons: lessons?.entries
      .filter(({ step }) => isBound(bindings, "lessons", stepNamed(step, steps, "--lessons")))
      .map(({ step, pattern, failures, of }) => ({ step, pattern, failures, of })),
  };
}

/** Each part of an identity that is not the same, in words. */
export function identityChanges(before: unknown, now: unknown, name = ""): string[] {
  if (sameJson(before, now)) return [];
  if (isRecord(before) && isRecord(now)) {
    return Object.keys({ ...before, ...now }).flatMap((key) => identityChanges(before[key], now[key], key));
  }
  const shown = (value: unknown): string => ((value ?? null) === null ? "none" : clip(canonicalJson(value), 120));
  return [`${kebab(name)}: the log has ${shown(before)}, this run has ${shown(now)}`];
}

const MOST_NAME_CHARACTERS = 60;

/** `<model>_<mitigation>[_hard]`, with a short hash where the rest of the identity is not the default. */
export function defaultName(plan: Plan, isBuiltInChain: boolean): string {
  const { identity, hard, model } = plan.header;
  const { hardTraps = plan.chain.definition.traps ?? [] } = plan.chain.definition;
  const usual: Identity = {
    ...identity,
    ...(!isBuiltInChain && { chain: "", chainVersion: "", prompts: "" }),
    seed: DEFAULT_SEED,
    traps: hard ? identity.traps.filter((trap) => hardTraps.includes(trap)) : [],
    items: null,
    documents: null,
    verifier: null,
    server: identity.server && "ollama",
    attempts: identity.attempts && DEFAULTS.attempts,
    votes: identity.votes && DEFAULTS.votes,
    lessons: null,
    tools: "text",
    sampling: { ...plan.usualSampling, temperature: DEFAULTS.temperature, think: false },
    verifierSampling: undefined,
    mock: identity.mock && { injections: [], recall: 1, falseFlags: 0 },
    audit: identity.audit && { steps: plan.steps.map(({ agent }) => agent.name), repeats: DEFAULTS.repeats },
  };
  const unusual = Object.entries(identity).filter(([key, value]) => !sameJson(value, Reflect.get(usual, key)));
  const words = [
    model.name.toLowerCase().replace(/:latest$/, ""),
    identity.audit ? "audit" : "",
    identity.mitigation,
    hard ? "hard" : "",
  ].filter(Boolean);
  const parts = words.map((part) =>
    part
      .replaceAll(",", "+")
      .replace(/[^\w.+]+/g, "-")
      .replace(/^[.-]+/, ""),
  );
  // What the name cannot hold goes into the hash, or two models would share a log.
  const lost = [
    ...parts.filter((part) => part.length > MOST_NAME_CHARACTERS),
    ...words.filter((word) => /\P{ASCII}/u.test(word)),
  ];
  const hash = unusual.length + lost.length > 0 ? [fingerprint([unusual, lost], 6)] : [];
  return [...parts.map((part) => part.slice(0, MOST_NAME_CHARACTERS) || "model"), ...hash].join("_");
}
